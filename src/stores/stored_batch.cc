#include "stores/stored_batch.h"

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>

#include "core/predicate/valid_values.h"

namespace hayfork {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadStoredBatch(
    const std::shared_ptr<arrow::Schema>& schema, std::string_view bytes) {
  // A copy is aligned, and does not keep a whole log in memory.
  ARROW_ASSIGN_OR_RAISE(const auto copy, arrow::Buffer(bytes).CopySlice(0, std::ssize(bytes)));
  arrow::io::BufferReader reader(copy);
  ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ipc::ReadRecordBatch(schema, nullptr, {}, &reader));
  ARROW_RETURN_NOT_OK(batch->Validate());
  for (const auto& column : batch->column_data()) {
    ARROW_RETURN_NOT_OK(CheckArrowLayout(*column));
  }
  return batch;
}

}  // namespace hayfork
