#include "rows.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/util/small_vector.h>

#include "core/base/error.h"
#include "core/predicate/valid_values.h"
#include "core/table/gather.h"
#include "values.h"

namespace hayfork::python {
namespace {

/// Rows whose values are fetched together, so that their cache misses overlap.
constexpr int64_t kBlockRows = 64;
/// Rows between two looks at Ctrl-C.
constexpr int64_t kRowsBetweenSignals = 64 * kBlockRows;
/// Gathering fewer rows takes less time than waiting for the GIL might.
constexpr int64_t kRowsWorthUnlocking = 256;

}  // namespace

arrow::Result<Rows> Rows::Collect(std::unique_ptr<Cursor> cursor) {
  if (const auto located = cursor->located_rows()) {
    Rows rows;
    rows.schema_ = cursor->schema();
    rows.size_ = static_cast<int64_t>(*located);
    rows.lookup_ = std::move(cursor);
    return rows;
  }
  ARROW_ASSIGN_OR_RAISE(arrow::RecordBatchVector batches, ReadAll(*cursor));
  Rows rows(cursor->schema(), std::move(batches));
  rows.rows_changed_ = cursor->rows_changed();
  rows.stats_ = cursor->stats();
  return rows;
}

Rows::Rows(std::shared_ptr<arrow::Schema> schema, arrow::RecordBatchVector batches)
    : schema_(std::move(schema)), batches_(std::move(batches)) {
  for (const auto& batch : batches_) ends_.push_back(size_ += batch->num_rows());
}

void Rows::Fill(std::span<const GatherSource> columns, PyObject** tuples) const {
  const int width = schema_->num_fields();
  const size_t count = columns[0].rows.size();
  if (lookup_ && count > 1) {
    for (const auto& [rows, column] : columns) {
      for (RowRef row : rows) row.fragment->column(column).Prefetch(row.offset);
    }
    for (const auto& [rows, column] : columns) {
      for (RowRef row : rows) row.fragment->column(column).PrefetchBytes(row.offset);
    }
  }
  for (size_t i = 0; i < count; ++i) tuples[i] = Owned(PyTuple_New(width)).release().ptr();
  for (int i = 0; i < width; ++i) {
    FillColumn(columns[i].rows, columns[i].column, *schema_->field(i), tuples, i);
  }
}

nb::object Rows::Tuples(int64_t first, int64_t count) const {
  first = std::clamp<int64_t>(first, 0, size_);
  count = std::clamp<int64_t>(count, 0, size_ - first);
  nb::object list = Owned(PyList_New(count));
  std::optional<Fragment> fragment;
  std::vector<RowRef> block;
  const int width = schema_->num_fields();
  arrow::internal::SmallVector<GatherSource, 32> columns(width);
  for (int64_t done = 0, checked = 0; done < count;) {
    const int64_t at = first + done;
    int64_t size = std::min(kBlockRows, count - done);
    if (lookup_) {
      for (int i = 0; i < width; ++i) {
        columns[i] = lookup_->LocatedColumn(i);
        columns[i].rows = columns[i].rows.subspan(at, size);
      }
    } else {
      const auto batch = std::ranges::upper_bound(ends_, at) - ends_.begin();
      if (!fragment || fragment->batch() != batches_[batch]) fragment.emplace(batches_[batch]);
      size = std::min(size, ends_[batch] - at);
      block.resize(size);
      auto offset = static_cast<int32_t>(fragment->num_rows() - (ends_[batch] - at));
      for (RowRef& row : block) row = {&*fragment, offset++};
      for (int i = 0; i < width; ++i) columns[i] = {block, i};
    }
    Fill({columns.data(), columns.size()}, PySequence_Fast_ITEMS(list.ptr()) + done);
    done += size;
    if (done - checked < kRowsBetweenSignals) continue;
    checked = done;
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
  }
  return list;
}

std::shared_ptr<arrow::Table> Rows::Table() const {
  if (!lookup_) return OrRaise(arrow::Table::FromRecordBatches(schema_, batches_));
  const auto gather = [&]() -> arrow::Result<std::shared_ptr<arrow::Table>> {
    std::vector<GatherSource> columns(schema_->num_fields());
    for (int i = 0; i < schema_->num_fields(); ++i) columns[i] = lookup_->LocatedColumn(i);
    arrow::RecordBatchVector batches;
    ARROW_RETURN_NOT_OK(GatherBatches(columns, schema_, &batches));
    if (batches.size() == 1) return arrow::Table::Make(schema_, batches[0]->columns(), size_);
    return arrow::Table::FromRecordBatches(schema_, batches);
  };
  return OrRaise(size_ < kRowsWorthUnlocking ? gather() : Unlocked(gather));
}

void CheckFitsArrow(const arrow::Table& table) {
  for (int i = 0; i < table.num_columns(); ++i) {
    for (const auto& chunk : table.column(i)->chunks()) {
      const arrow::Status status = CheckHugeintsFitArrow(*chunk->data(), table.field(i)->name());
      if (!status.ok()) Raise("DataError", status.message() + ", or fetch the rows as tuples");
    }
  }
}

Stream::Stream(SessionPool::Lease lease, std::unique_ptr<Cursor> cursor,
               std::shared_ptr<PendingWarnings> warnings)
    : schema_(cursor->schema()),
      rows_changed_(cursor->rows_changed()),
      warnings_(std::move(warnings)),
      state_(std::make_shared<State>(std::move(lease), std::move(cursor))) {}

Stats Stream::stats() const {
  const std::shared_ptr<State> state = state_.Get();
  if (!state) return final_stats_;
  return Unlocked([&] {
    const std::scoped_lock lock(state->mutex);
    return state->cursor->stats();
  });
}

std::optional<Rows> Stream::Next() {
  std::shared_ptr<State> state = state_.Get();
  if (state) {
    // Before the read, since a warning may raise, and must not lose a batch.
    warnings_->Flush();
    const auto read = [&] {
      const std::scoped_lock lock(state->mutex);
      return state->cursor->NextBatch();
    };
    const auto batch = Interruptibly(read, [&] {
      state->lease.Cancel();
      interrupted_ = true;
    });
    state.reset();
    // An interrupted read may have dropped a batch, so none after it may pass for the next.
    const arrow::Status status = interrupted_ ? Cancelled() : batch.status();
    if (status.ok() && *batch) return Rows(schema_, {*batch});
    End(status);
    warnings_->Flush();
  }
  if (closed_) Raise("InterfaceError", "the result is closed");
  OrRaise(end_);
  return std::nullopt;
}

void Stream::Close() {
  closed_ = true;
  End(arrow::Status::OK());
}

void Stream::End(const arrow::Status& status) {
  if (!state_.usable()) return;
  final_stats_ = stats();
  end_ = status;
  state_.Reset();
}

}  // namespace hayfork::python
