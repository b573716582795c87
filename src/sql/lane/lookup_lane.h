// The lookup lane answers simple queries without DuckDB, which needs about 500 µs to plan and run
// even the smallest query, where a key lookup needs 1 or 2. The lane gives the same names, types,
// values and order as DuckDB would, and leaves a statement to DuckDB whenever it is in doubt.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arrow/result.h>

#include "catalog/catalog.h"
#include "core/scan/key_fetch.h"
#include "hayfork/value.h"
#include "sql/lane/lookup_cursor.h"
#include "sql/lane/lookup_text.h"
#include "sql/settings.h"

namespace hayfork {

/// A shape of query, and its plan for the table as it was last seen.
struct CachedLookup {
  LookupShape shape;
  std::string table_key;
  std::shared_ptr<const TableDefinition> planned_for;
  std::string time_zone;
  std::shared_ptr<const LookupPlan> plan;
  std::shared_ptr<FetchScratch> scratch;
};

/// The lookup lane of one session, with its cache of plans.
class LookupLane {
 public:
  /// How the lane finds rows. A short scan may take a while, so the session runs one only where it
  /// can be cancelled.
  enum Way : uint8_t { kByKeys, kShortScan };

  /// Returns the cache's entry for a statement's shape, or null if the lane does not take that
  /// shape.
  const std::shared_ptr<CachedLookup>& Recognise(const LookupText& text);

  /// Runs a lookup in the given way. Returns null if the other way, or DuckDB, has to run it.
  arrow::Result<std::unique_ptr<Cursor>> Run(Way way, CachedLookup& lookup, const LookupText& text,
                                             std::span<const Value> parameters, LookupSource source,
                                             const Settings& settings, const Stopwatch& started);

 private:
  bool MakeKeys(const CachedLookup& lookup, const LookupText& text,
                std::span<const Value> parameters);
  // These two fill `rows` with rows that have yet to be tested. They return false to give up.
  arrow::Result<bool> FindThroughIndexes(const Settings& settings, int64_t keys, LookupRows* rows);
  arrow::Result<bool> FindInKeyOrder(CachedLookup& lookup, const Settings& settings,
                                     LookupRows* rows);
  /// Fills `candidates_` from the index that finds the fewest rows, or from the first that finds at
  /// most `few_rows`. Returns that probe, or null if all find too many.
  arrow::Result<const LookupPlan::Probe*> FindCandidates(const LookupPlan& plan, const Table& table,
                                                         ProbeLimits limits, int64_t few_rows);
  /// Fills `parts_` with the keys for the probe's index. Returns false if they are too many.
  bool MakeParts(const LookupPlan::Probe& probe);
  /// Removes the rows that fail a test. It skips the tests whose positions are in `passed`.
  void KeepMatching(const CachedLookup& lookup, std::span<const size_t> passed,
                    std::vector<RowRef>* rows);

  std::unordered_map<std::string, std::shared_ptr<CachedLookup>> cache_;

  // These are kept between statements, so that a lookup allocates almost nothing.
  std::vector<std::vector<Key>> keys_;  // for each test
  std::vector<std::span<const Key>> key_lists_;
  std::vector<std::string_view> parts_;
  KeyCandidates candidates_;
};

}  // namespace hayfork
