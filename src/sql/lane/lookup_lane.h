// The lookup lane answers queries that reach few rows through indexes. It does so without DuckDB,
// which needs about 500 µs to plan and run even the smallest query, where a key lookup needs 1 or
// 2. The lane gives the same names, types and values as DuckDB would, and leaves a statement to
// DuckDB whenever it is in doubt.
//
// The lexer reduces a statement to its shape (lookup_text.h). The shape is read once as a
// LookupQuery (bound_lookup.h, plain_lookup.h), which is planned once for each definition of its
// tables (lookup_plan.h), and run (row_finder.h).

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>

#include "sql/engine.h"
#include "sql/lane/bound_lookup.h"
#include "sql/lane/plain_lookup.h"
#include "sql/lane/row_finder.h"

namespace hayfork {

/// What one session knows of a shape.
struct CachedLookup {
  /// One meaning of the shape, and its plan for the tables as they were last seen.
  struct Binding {
    BoundLookupPtr bound;
    std::vector<std::shared_ptr<const TableDefinition>> planned_for;
    std::string time_zone;
    arrow::Result<std::shared_ptr<const LookupPlan>> plan = nullptr;
    std::vector<std::shared_ptr<FetchScratch>> scratch;
    /// Whether its last run in files found the rows by keys or by a walk.
    bool was_quick = true;
  };

  /// Why the tokens alone show that the shape is no lookup, or "".
  std::string refusal;
  /// A shape in the plain spelling needs DuckDB only if its table turns out to be a view.
  std::optional<PlainLookup> plain;
  Binding plain_binding;
  std::vector<Binding> bindings;
};

/// A statement as the lane sees it.
struct LookupCall {
  /// Null if the lane is closed, or the statement is no query.
  CachedLookup* lookup = nullptr;
  const LookupText* text = nullptr;
  std::span<const Value> parameters;

  bool may_be_lookup() const { return lookup != nullptr && lookup->refusal.empty(); }
};

/// The lookup lane of one session. Its methods return null to leave a statement to DuckDB.
class LookupLane {
 public:
  using CursorResult = arrow::Result<std::unique_ptr<Cursor>>;

  /// How much the lane may do after InStore, from the least to the most. Binding and a short scan
  /// may take a while, so the session allows them only where the statement can be cancelled.
  enum Effort : uint8_t {
    kLocalKeys,    ///< keys and walks in local files
    kKeys,         ///< keys and walks in any files
    kBindAndScan,  ///< binding a new shape, and a short scan, for a call that kKeys has declined
    kEverything,   ///< all of these
  };

  /// Both arguments must outlive the lane.
  LookupLane(Engine& engine, const Settings& settings) : engine_(engine), settings_(settings) {}

  bool is_open() const { return settings_.lookup_lane && settings_.scan.use_indexes; }

  /// Returns the call, which is valid until the next one.
  LookupCall Recognise(std::string_view sql, std::span<const Value> parameters);
  const std::shared_ptr<CachedLookup>& ShapeOf(const LookupText& text);
  /// Whether the shape is plain, or has been bound as a lookup.
  bool IsKnown(const LookupCall& call) const;

  /// Runs a known lookup in tables of the database. Without `may_wait`, they must lie in memory.
  CursorResult InStore(const LookupCall& call, const Stopwatch& started, bool may_wait = true);
  /// Whether, after InStore, kLocalKeys or kKeys could run the call.
  bool awaits_files() const { return awaits_files_; }
  /// Tries what InStore could not.
  CursorResult InExecution(const LookupCall& call, const std::shared_ptr<Execution>& execution,
                           Effort effort);

  /// Says why the last call, which has been through InStore and kEverything, was left to DuckDB.
  std::string Reason(const LookupCall& call) const;

 private:
  using Binding = CachedLookup::Binding;

  /// A statement with parameters, whose very text is likely to come again.
  struct KnownText {
    std::string sql;
    LookupText text;
    std::shared_ptr<CachedLookup> lookup;
  };

  /// Returns the binding that fits the call, or null. It never calls DuckDB.
  Binding* FindBinding(const LookupCall& call, const CatalogSnapshot& catalog);
  /// Adds the sources of the binding's tables. Returns false to give way.
  arrow::Result<bool> OpenTables(const LookupCall& call, const Binding& binding,
                                 Execution& execution, Effort effort, LookupRows* rows);
  /// Returns the predicate by which to list a table late, or nothing to give way.
  std::optional<Predicate> ListingPredicate(const LookupCall& call, const Binding& binding,
                                            std::shared_ptr<const TableDefinition> outline);
  /// Gives `rows` the plan for its sources. Returns false to give way.
  bool Plan(const LookupCall& call, Binding& binding, LookupRows* rows);
  CursorResult Run(const LookupCall& call, Binding& binding, LookupRows&& rows, bool scans,
                   const Stopwatch& started);

  Engine& engine_;
  const Settings& settings_;
  std::unordered_map<std::string, std::shared_ptr<CachedLookup>> shapes_;
  /// Each key points into its value.
  std::unordered_map<std::string_view, std::unique_ptr<KnownText>> texts_;
  LookupText text_;
  RowFinder finder_;
  /// The catalog's entry that FindBinding found for a plain lookup, or null.
  const std::shared_ptr<const CatalogEntry>* plain_entry_ = nullptr;
  bool awaits_files_ = false;
  std::string reason_;
};

}  // namespace hayfork
