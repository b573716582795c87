#include "sql/cursor.h"

#include <utility>

#include <arrow/type.h>

namespace hayfork {
namespace {

class Finished final : public BatchCursor {
 public:
  Finished(std::shared_ptr<arrow::RecordBatch> rows, Stats stats, int64_t rows_changed)
      : schema_(rows ? rows->schema() : arrow::schema(arrow::FieldVector())),
        rows_(std::move(rows)),
        stats_(std::move(stats)),
        rows_changed_(rows_changed) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  Stats stats() const override { return stats_; }
  int64_t rows_changed() const override { return rows_changed_; }

 private:
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Produce() override {
    return std::exchange(rows_, nullptr);
  }

  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::RecordBatch> rows_;
  Stats stats_;
  int64_t rows_changed_;
};

}  // namespace

arrow::Result<std::shared_ptr<arrow::RecordBatch>> BatchCursor::NextBatch() {
  row_ = {};
  std::shared_ptr<arrow::RecordBatch> batch = current_ ? current_->batch()->Slice(next_) : nullptr;
  current_.reset();
  while (!batch || batch->num_rows() == 0) {
    ARROW_ASSIGN_OR_RAISE(batch, Produce());
    if (!batch) break;
  }
  return batch;
}

arrow::Result<bool> BatchCursor::NextRow() {
  if (!current_ || next_ == current_->num_rows()) {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, NextBatch());
    if (!batch) return false;
    current_.emplace(std::move(batch));
    next_ = 0;
  }
  row_ = {&*current_, next_++};
  return true;
}

std::unique_ptr<Cursor> FinishedCursor(std::shared_ptr<arrow::RecordBatch> rows, Stats stats,
                                       int64_t rows_changed) {
  return std::make_unique<Finished>(std::move(rows), std::move(stats), rows_changed);
}

arrow::Result<arrow::RecordBatchVector> ReadAll(Cursor& cursor) {
  arrow::RecordBatchVector batches;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatch> batch, cursor.NextBatch());
    if (!batch) return batches;
    batches.push_back(std::move(batch));
  }
}

}  // namespace hayfork
