#include "sql/lane/short_scan.h"

#include <algorithm>
#include <utility>

#include "core/predicate/text_pattern.h"
#include "core/scan/file_list.h"
#include "core/scan/matching_rows.h"

namespace hayfork {
namespace {

// The lane holds all of its rows at once.
constexpr int64_t kMostScannedInMemory = 16384;
constexpr int64_t kMostScannedInStorage = 65536;
/// As stored, and again as decoded.
constexpr int64_t kMostScannedBytes = int64_t{32} << 20;

ScanFilter FilterOf(const LookupShape& shape, const LookupPlan& plan,
                    std::span<const std::vector<Key>> keys) {
  ScanFilter filter;
  for (size_t i = 0; i < shape.tests.size(); ++i) {
    const FieldRef& field = filter.fields.emplace_back(FieldRef{plan.tests[i].column});
    const std::optional<Comparison> comparison = shape.tests[i].comparison;
    filter.predicate.children.push_back(
        !comparison                        ? LikePredicate(field, keys[i][0], std::nullopt, false)
        : comparison == Comparison::kEqual ? Predicate::In(field, keys[i])
                                           : Predicate::Compare(field, *comparison, keys[i][0]));
  }
  return filter;
}

arrow::Status FetchLive(const Table& table, const RowSet& selected, LookupRows* rows) {
  std::vector<RowId> live;
  for (const RowRange range : selected.ranges()) {
    for (RowId row = range.begin; row < range.end; ++row) {
      if (table.numbered()->IsLive(row)) live.push_back(row);
    }
  }
  rows->rows_read = std::ssize(live);
  return table.numbered()->Fetch(live, rows->plan->columns_read, nullptr).Value(&rows->found);
}

arrow::Result<bool> ReadStored(const Table& table, TableScan& scan, LookupRows* rows) {
  const auto batches = ReadMatching(scan, kMostScannedBytes);
  if (batches.status().IsCapacityError()) return false;
  ARROW_RETURN_NOT_OK(batches);
  for (const auto& batch : *batches) {
    AddFetched(*batch, rows->plan->columns_read, table.definition()->schema->num_fields(),
               &rows->found);
  }
  const ScanStats stats = scan.stats();
  rows->rows_read = stats.rows_read;
  rows->found.fragments_read = stats.fragments_read;
  return true;
}

}  // namespace

arrow::Result<bool> FindByShortScan(const LookupShape& shape,
                                    std::span<const std::vector<Key>> keys,
                                    const ScanSettings& settings, LookupRows* rows) {
  const TablePtr table = rows->source.entry->shared_table();
  const std::vector<int>& columns = rows->plan->columns_read;
  const int64_t most_bytes = settings.max_scan_bytes > 0
                                 ? std::min(settings.max_scan_bytes, kMostScannedBytes)
                                 : kMostScannedBytes;
  const std::shared_ptr<const ReadContext>& context = rows->source.context;
  ARROW_ASSIGN_OR_RAISE(ScanPlan plan,
                        Prune(table, FilterOf(shape, *rows->plan, keys), settings, context.get()));
  if (plan.rows.CountRows() > (context ? kMostScannedInStorage : kMostScannedInMemory)) {
    return false;
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t bytes,
                        table->EstimateBytes(plan.rows, columns, most_bytes, context.get()));
  if (bytes > most_bytes) return false;
  rows->uses = plan.index_uses;
  if (table->lies_in_memory()) {
    ARROW_RETURN_NOT_OK(FetchLive(*table, plan.rows, rows));
    return true;
  }
  ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), columns, context));
  return ReadStored(*table, *scan, rows);
}

}  // namespace hayfork
