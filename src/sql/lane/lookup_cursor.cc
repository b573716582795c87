#include "sql/lane/lookup_cursor.h"

#include <algorithm>
#include <utility>

#include "core/scan/table_scan.h"
#include "core/table/gather.h"

namespace hayfork {
namespace {

constexpr size_t kBatchRows = 16384;
/// How many rows ahead of the reader their values are fetched, and half that for strings' bytes.
constexpr size_t kAhead = 8;

void PrefetchViews(RowRef row, std::span<const int> columns) {
  for (int column : columns) PrefetchLine(&row.fragment->column(column));
}

void Prefetch(RowRef row, std::span<const int> columns) {
  for (int column : columns) row.fragment->column(column).Prefetch(row.offset);
}

void PrefetchBytes(RowRef row, std::span<const int> columns) {
  for (int column : columns) row.fragment->column(column).PrefetchBytes(row.offset);
}

}  // namespace

LookupCursor::LookupCursor(LookupRows rows) : rows_(std::move(rows)) {
  columns_ = rows_.plan->outputs;
  // Each value of a row is a cache miss of its own; this way they overlap.
  const std::span<const RowRef> found = rows_.found.rows;
  for (RowRef row : found.first(std::min(kAhead, found.size()))) Prefetch(row, columns_);
  for (RowRef row : found.first(std::min(kAhead / 2, found.size()))) PrefetchBytes(row, columns_);
}

Stats LookupCursor::stats() const {
  const auto& [entry, context] = rows_.source;
  const Table& table = *entry->table();
  ScanStats scan = UnreadStats(entry->name.ToString(), table, context.get());
  if (rows_.probe != nullptr) {
    scan.indexes.push_back(table.indexes()[rows_.probe->index].definition->name);
  }
  for (const IndexUse& use : rows_.uses) {
    if (use.rows_kept) scan.indexes.push_back(use.name);
  }
  if (const KeyOrder* order = table.key_order();
      order != nullptr && order->key_filter() != nullptr) {
    scan.indexes.push_back(order->key_filter()->name);
  }
  scan.rows_read = rows_.rows_read;
  scan.fragments_read = rows_.found.fragments_read;
  return {rows_.elapsed_us, Lane::kLookup, {std::move(scan)}};
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> LookupCursor::NextBatch() {
  row_ = {};
  const auto rest = std::span<const RowRef>(rows_.found.rows).subspan(next_);
  if (rest.empty()) return nullptr;
  arrow::RecordBatchVector batches;
  ARROW_RETURN_NOT_OK(
      GatherBatches(rest.first(std::min(kBatchRows, rest.size())), columns_, schema(), &batches));
  next_ += batches.front()->num_rows();
  return std::move(batches.front());
}

arrow::Result<bool> LookupCursor::NextRow() {
  const std::vector<RowRef>& found = rows_.found.rows;
  if (next_ == found.size()) {
    row_ = {};
    return false;
  }
  if (next_ + 2 * kAhead < found.size()) PrefetchViews(found[next_ + 2 * kAhead], columns_);
  if (next_ + kAhead < found.size()) Prefetch(found[next_ + kAhead], columns_);
  if (next_ + kAhead / 2 < found.size()) PrefetchBytes(found[next_ + kAhead / 2], columns_);
  row_ = found[next_++];
  return true;
}

}  // namespace hayfork
