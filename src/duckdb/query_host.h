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

/// The last column of a source that is read `with_row_numbers`.
inline constexpr std::string_view kRowNumberColumn = "hayfork row number";

/// `hayfork_keys(value, n)` is true of every value. A scan reads it as "the value is one of
/// QueryHost::keys(n)".
inline constexpr std::string_view kKeysFunction = "hayfork_keys";
/// A scan ignores a list of more values than this if a call of kKeysFunction stands beside it.
inline constexpr int kLongKeyList = 2048;

/// `hayfork_top_n_observer(value, handle)` is true of every value. It shows the values to the
/// FirstRows of the scan with that handle, so that the scan knows when to stop.
inline constexpr std::string_view kTopNObserver = "hayfork_top_n_observer";

/// What a name in a query stands for: a table, a snapshot whose files are not listed yet, or a
/// view.
struct Source {
  /// Empty for rows that Hayfork supplies, whose reading is not reported.
  std::string name;
  std::shared_ptr<const Table> table;
  std::string view_query;
  bool with_row_numbers = false;
  /// How many rows the query needs and in which order, if it wants only this table's first rows.
  std::shared_ptr<FirstRows> first_rows;
  /// When not null, only these rows of `table` are read.
  std::shared_ptr<const RowSet> rows;
  /// Takes the place of `table` until the query's filters are known.
  std::shared_ptr<const Snapshot> snapshot;

  bool is_view() const { return !table && !snapshot; }
  /// Must not be called for a view.
  const TableDefinition& definition() const {
    return *(table ? table->definition() : snapshot->definition());
  }
  bool IsSameTable(const Source& other) const {
    return table == other.table && snapshot == other.snapshot;
  }
};

/// One read of a table in DuckDB's plan.
struct BoundScan {
  Source source;
  ScanFilter filter;
  /// The filter to give to Snapshot::Files. Set once DuckDB has offered a snapshot's scan filters.
  std::optional<Predicate> listing_filter;
  /// Expires when DuckDB drops the plan, which it may do without starting the scan.
  std::weak_ptr<const void> plan;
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

  /// Resolves a table's name, which has one or more parts. A view's query is ready for DuckDB, and
  /// its `name` is the alias that it needs, if any. Returns nothing to leave the name to DuckDB.
  virtual arrow::Result<std::optional<Source>> Resolve(std::span<const std::string> /*name*/) {
    return std::nullopt;
  }
  /// Returns the keys that a call of kKeysFunction means.
  virtual std::optional<arrow::RecordBatchVector> keys(int64_t /*number*/) const {
    return std::nullopt;
  }

  /// Is called when DuckDB binds a scan. The scan's filters are set later.
  virtual void AddScan(const std::shared_ptr<const BoundScan>& /*scan*/) {}
  virtual arrow::Result<std::shared_ptr<TableScan>> StartScan(const BoundScan& bound,
                                                              std::vector<int> columns) {
    ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(bound.source.table, bound.filter, {}, nullptr));
    return Scan(std::move(plan), std::move(columns), nullptr);
  }
};

}  // namespace hayfork
