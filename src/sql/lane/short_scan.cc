#include "sql/lane/short_scan.h"

#include <algorithm>
#include <utility>

#include "core/scan/file_list.h"
#include "core/scan/matching_rows.h"

namespace hayfork {
namespace {

// The lane holds all of its rows at once.
constexpr int64_t kMostScannedInMemory = 16384;
constexpr int64_t kMostScannedInStorage = 65536;
/// As stored, and again as decoded.
constexpr int64_t kMostScannedBytes = int64_t{32} << 20;

ScanFilter FilterOf(const RowFilter& keys, std::span<const LookupCondition> tests) {
  ScanFilter filter{keys.PredicateOf(tests)};
  for (const LookupCondition& test : tests) {
    if (test.has_field() && test.kind != LookupCondition::kColumns)
      filter.fields.push_back(test.field.field);
  }
  return filter;
}

arrow::Status FetchLive(const Table& table, const RowSet& selected, LookupRows* rows,
                        FetchedRows* scanned) {
  std::vector<RowId> live;
  for (const RowRange range : selected.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) {
      if (table.numbered()->IsLive(row)) live.push_back(row);
    }
  }
  rows->sources[0].rows_read = std::ssize(live);
  return table.numbered()->Fetch(live, rows->plan->tables[0].columns_read, nullptr).Value(scanned);
}

arrow::Result<bool> ReadStored(const Table& table, TableScan& scan, LookupRows* rows,
                               FetchedRows* scanned) {
  const auto batches = ReadMatching(scan, kMostScannedBytes);
  if (batches.status().IsCapacityError()) return false;
  ARROW_RETURN_NOT_OK(batches);
  for (const auto& batch : *batches) {
    AddFetched(*batch, rows->plan->tables[0].columns_read, table.definition()->schema->num_fields(),
               scanned);
  }
  const ScanStats stats = scan.stats();
  rows->sources[0].rows_read = stats.rows_read;
  scanned->fragments_read = stats.fragments_read;
  return true;
}

}  // namespace

arrow::Result<bool> FindByShortScan(const RowFilter& tests, const ScanSettings& settings,
                                    LookupRows* rows, FetchedRows* scanned) {
  const TablePtr table = rows->sources[0].entry->shared_table();
  const std::vector<int>& columns = rows->plan->tables[0].columns_read;
  const int64_t most_bytes = settings.max_scan_bytes > 0
                                 ? std::min(settings.max_scan_bytes, kMostScannedBytes)
                                 : kMostScannedBytes;
  const std::shared_ptr<const ReadContext>& context = rows->sources[0].context;
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan, Prune(table, FilterOf(tests, rows->plan->first_step().tests),
                                             settings, context.get()));
  if (plan.rows.CountRows() > (context ? kMostScannedInStorage : kMostScannedInMemory)) {
    return false;
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                        table->EstimateBytes(plan.rows, columns, most_bytes, context.get()));
  if (bytes > most_bytes) return false;
  rows->uses = plan.index_uses;
  if (table->lies_in_memory()) {
    ARROW_RETURN_NOT_OK(FetchLive(*table, plan.rows, rows, scanned));
    return true;
  }
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), columns, context));
  return ReadStored(*table, *scan, rows, scanned);
}

}  // namespace hayfork
