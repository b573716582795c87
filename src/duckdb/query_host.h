// What a query in DuckDB needs from the statement that runs it. sql/ implements this interface, so
// this folder knows neither the catalog nor how SQL text is rewritten.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/scan/table_scan.h"
#include "core/snapshot/snapshot.h"
#include "hayfork/value.h"

namespace hayfork {

class ParsedQuery;

/// The last column of a source that is read `with_row_numbers`.
inline constexpr std::string_view kRowNumberColumn = "hayfork row number";

/// What a name in a query stands for: a table, a snapshot whose files are not listed yet, or a
/// view.
struct Source {
  /// Empty for rows that Hayfork supplies, whose reading is not reported.
  std::string name;
  std::shared_ptr<const Table> table;
  std::string view_query;
  bool with_row_numbers = false;
  /// When not null, only these rows of `table` are read.
  std::shared_ptr<const RowSet> rows;
  /// Takes the place of `table` until the query's filters are known.
  std::shared_ptr<const Snapshot> snapshot;
  /// `view_query` as DuckDB is to bind it, once. Only QueryHost::Resolve sets it.
  std::shared_ptr<ParsedQuery> parsed_view;

  bool is_view() const { return !table && !snapshot; }
  /// Must not be called for a view.
  const TableDefinition& definition() const {
    return *(table ? table->definition() : snapshot->definition());
  }
  /// Must not be called for a view. It is exact if there is a `table`.
  int64_t estimated_rows() const { return table ? table->live_rows() : snapshot->estimated_rows(); }
};

/// What a query's conditions say about one table.
struct ScanFilters {
  ScanFilter rows;
  /// The predicate to give to Snapshot::Files.
  Predicate files = Predicate::True();
};

/// A join whose other side DuckDB reads first, so that a scan can use its keys.
struct FeedingJoin {
  /// The scan's fields that the join's condition tests.
  std::vector<FieldRef> fields;
  /// How many rows the other side had. It is absent until the scan starts, and stays so if they
  /// were too many to use.
  std::optional<int64_t> rows;
};

/// A condition of a scan that needs the keys of a join.
struct JoinNote {
  /// The condition as a tree of AND and OR, with stand-ins for the keys: a kIn without keys for an
  /// equality, and a kRange without ends for a range. The equalities of one join share `tuples`.
  Predicate shape;
  /// The scan's fields that the join tests.
  std::vector<FieldRef> fields;
  /// How many rows DuckDB expects the other side to have.
  int64_t expected_rows = 0;
  bool has_too_many_keys = false;
  /// Whether the scan waits for the keys. In memory it does so only if it has an index for them.
  bool gives_keys = false;
};

/// A condition by which no index can rule out a row.
struct UnjudgedCondition {
  std::string text;
  /// Whether it is one side of an OR.
  bool is_alternative = false;
};

/// What EXPLAIN and `advise` need to know about a scan, beyond what running it takes.
struct ScanNotes {
  std::vector<JoinNote> joins;
  /// The joins that read this scan first, but would give it keys if their other side were smaller.
  std::vector<JoinNote> reversed_joins;
  std::vector<UnjudgedCondition> unjudged;
  /// If the scan lies in a part of the plan that no keys of a join can enter, this says which.
  std::string barrier;
};

/// One read of a table in DuckDB's plan. The optimizer pass (plan/plan_pass.h) fills it in.
struct BoundScan {
  Source source;
  /// Expires when DuckDB drops the plan, which it may do without starting the scan.
  std::weak_ptr<const void> plan;
  /// Absent if the plan has no condition on this table.
  std::optional<ScanFilters> filters;
  /// How many rows the indexes leave of those, once DuckDB has asked.
  std::optional<int64_t> estimated_rows;
  /// If there are any, the query needs only the rows that one of these wants.
  std::vector<std::shared_ptr<FirstRows>> first_rows;
  std::vector<FeedingJoin> joins;
  /// `filters` with the keys of `joins` added. The thread that starts the scan sets this first.
  std::optional<ScanFilters> filters_with_keys;
  /// Present only under EXPLAIN.
  std::optional<ScanNotes> notes;

  /// Returns the filters with which the scan starts.
  const ScanFilters& final_filters() const {
    static const auto* const kNone = new ScanFilters;
    return filters_with_keys ? *filters_with_keys : filters ? *filters : *kNone;
  }
};

/// Serves one query. DuckDB's threads may call it at once. The base class serves a query that
/// Hayfork wrote and that names no table.
class QueryHost {
 public:
  virtual ~QueryHost() = default;

  virtual std::string time_zone() const { return "UTC"; }
  /// Whether the query comes from a server's client.
  virtual bool is_guest() const { return false; }
  virtual bool cancelled() const { return false; }
  virtual std::span<const Value> parameters() const { return {}; }
  virtual ScanSettings scan_settings() const { return {}; }

  /// Resolves a table's name, which has one or more parts. A view has its `parsed_view`, and
  /// its `name` is the alias that it needs, if any. Returns nothing to leave the name to DuckDB.
  virtual arrow::Result<std::optional<Source>> Resolve(std::span<const std::string> /*name*/) {
    return std::nullopt;
  }
  /// Is called when DuckDB binds a scan. The scan's filters are set later.
  virtual void AddScan(const std::shared_ptr<const BoundScan>& /*scan*/) {}
  /// Returns about how many rows a scan with this filter would read.
  virtual arrow::Result<int64_t> EstimateRows(const Source& source, const ScanFilter& /*filter*/) {
    return source.estimated_rows();
  }
  virtual arrow::Result<std::shared_ptr<TableScan>> StartScan(const BoundScan& bound,
                                                              std::vector<int> columns) {
    ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(bound.source.table, {}, {}, nullptr));
    return Scan(std::move(plan), std::move(columns), nullptr);
  }
};

}  // namespace hayfork
