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

LookupCursor::LookupCursor(LookupRows&& rows) : rows_(std::move(rows)) {
  const LookupPlan& plan = *rows_.plan;
  std::vector<RowRef>& found = rows_.rows;
  const size_t width = plan.aggregates ? 1 : plan.tables.size();
  is_scattered_ = width > 1 || plan.constants;
  if (is_scattered_) {
    size_ = found.size() / width;
    std::vector<RowRef> by_table(found.size() + (plan.constants ? size_ : 0),
                                 {plan.constants.get()});
    for (size_t row = 0; row < size_; ++row) {
      for (size_t i = 0; i < width; ++i) by_table[i * size_ + row] = found[row * width + i];
    }
    found = std::move(by_table);
    return;
  }
  size_ = found.size();
  columns_ = plan.output_columns;
  // Each value of a row is a cache miss of its own; this way they overlap.
  for (RowRef row : std::span(found).first(std::min(kAhead, size_))) Prefetch(row, columns_);
  for (RowRef row : std::span(found).first(std::min(kAhead / 2, size_)))
    PrefetchBytes(row, columns_);
}

Stats LookupCursor::stats() const {
  Stats stats{rows_.elapsed_us, Lane::kLookup};
  for (const LookupSource& source : rows_.sources) {
    const Table& table = source.table();
    // Two reads of the same files share their counters, which are reported once.
    const bool is_repeat =
        std::any_of(&rows_.sources[0], &source,
                    [&](const LookupSource& earlier) { return earlier.context == source.context; });
    ScanStats& scan = stats.scans.emplace_back(UnreadStats(
        source.entry->name.ToString(), table, is_repeat ? nullptr : source.context.get()));
    if (source.index) scan.indexes.push_back(table.indexes()[*source.index].definition->name);
    for (const IndexUse& use : rows_.uses) {
      if (use.rows_kept) scan.indexes.push_back(use.name);
    }
    if (const KeyOrder* order = table.key_order();
        order != nullptr && order->key_filter() != nullptr) {
      scan.indexes.push_back(order->key_filter()->name);
    }
    scan.rows_read = source.rows_read;
    scan.fragments_read = source.fragments_read;
  }
  return stats;
}

GatherSource LookupCursor::LocatedColumn(int column) const {
  const LookupPlan& plan = *rows_.plan;
  size_t list = 0;
  if (is_scattered_) {
    const LookupOutput& output = plan.outputs[column];
    list = output.kind == LookupOutput::kConstant ? plan.tables.size() : output.field.table;
  }
  return {std::span(rows_.rows).subspan(list * size_, size_), plan.output_columns[column]};
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> LookupCursor::Gather() const {
  std::vector<GatherSource> sources(schema()->num_fields());
  for (int i = 0; i < schema()->num_fields(); ++i) {
    sources[i] = LocatedColumn(i);
    sources[i].rows = sources[i].rows.subspan(next_, std::min(kBatchRows, size_ - next_));
  }
  arrow::RecordBatchVector batches;
  ARROW_RETURN_NOT_OK(GatherBatches(sources, schema(), &batches));
  return std::move(batches.front());
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> LookupCursor::NextBatch() {
  row_ = {};
  if (next_ == size_) return nullptr;
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, Gather());
  next_ += batch->num_rows();
  return batch;
}

arrow::Result<bool> LookupCursor::NextGatheredRow() {
  if (!gathered_ || std::cmp_greater_equal(next_ - gathered_from_, gathered_->num_rows())) {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, Gather());
    gathered_ = std::make_unique<Fragment>(std::move(batch));
    gathered_from_ = next_;
  }
  row_ = {gathered_.get(), static_cast<int32_t>(next_++ - gathered_from_)};
  return true;
}

arrow::Result<bool> LookupCursor::NextRow() {
  if (next_ == size_) {
    row_ = {};
    return false;
  }
  if (is_scattered_) return NextGatheredRow();
  const std::vector<RowRef>& found = rows_.rows;
  if (next_ + 2 * kAhead < size_) PrefetchViews(found[next_ + 2 * kAhead], columns_);
  if (next_ + kAhead < size_) Prefetch(found[next_ + kAhead], columns_);
  if (next_ + kAhead / 2 < size_) PrefetchBytes(found[next_ + kAhead / 2], columns_);
  row_ = found[next_++];
  return true;
}

}  // namespace hayfork
