#include "stable_memory.h"

#include <arrow/api.h>

namespace hayfork::python {
namespace {

bool IsArrowsOwn(const arrow::Buffer& buffer) {
  if (const std::shared_ptr<arrow::Buffer> whole = buffer.parent()) return IsArrowsOwn(*whole);
  // Arrow's memory pools give out buffers of this class, and nothing else does.
  return dynamic_cast<const arrow::ResizableBuffer*>(&buffer) != nullptr;
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::ArrayData>> StableMemory::Of(const arrow::ArrayData& data) {
  std::shared_ptr<arrow::ArrayData> stable = data.Copy();
  for (auto& buffer : stable->buffers) {
    if (!buffer || IsArrowsOwn(*buffer)) continue;
    std::shared_ptr<arrow::Buffer>& copy = copies_[{buffer->data(), buffer->size()}];
    if (!copy) {
      ARROW_ASSIGN_OR_RAISE(copy, arrow::Buffer::Copy(buffer, arrow::default_cpu_memory_manager()));
    }
    buffer = copy;
  }
  for (auto& child : stable->child_data) {
    ARROW_ASSIGN_OR_RAISE(child, Of(*child));
  }
  if (stable->dictionary) {
    ARROW_ASSIGN_OR_RAISE(stable->dictionary, Of(*stable->dictionary));
  }
  return stable;
}

arrow::Result<std::shared_ptr<arrow::Array>> StableMemory::Of(const arrow::Array& array) {
  return Of(*array.data()).Map(arrow::MakeArray);
}

arrow::Result<std::shared_ptr<arrow::Table>> StableMemory::Of(const arrow::Table& table) {
  arrow::ChunkedArrayVector columns;
  for (const auto& column : table.columns()) {
    arrow::ArrayVector chunks;
    for (const auto& chunk : column->chunks()) {
      ARROW_ASSIGN_OR_RAISE(chunks.emplace_back(), Of(*chunk));
    }
    columns.push_back(std::make_shared<arrow::ChunkedArray>(std::move(chunks), column->type()));
  }
  return arrow::Table::Make(table.schema(), std::move(columns), table.num_rows());
}

}  // namespace hayfork::python
