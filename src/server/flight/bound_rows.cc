#include "server/flight/bound_rows.h"

#include <arrow/api.h>
#include <arrow/flight/types.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/byte_size.h>

#include "core/base/error.h"
#include "server/outcome.h"

namespace hayfork {
namespace {

template <typename Scalar>
Value ValueIn(const arrow::Scalar& scalar) {
  return static_cast<const Scalar&>(scalar).value;
}

/// The common types become plain values, which SQL types as it would literals.
Value ToValue(const std::shared_ptr<arrow::Scalar>& scalar) {
  using arrow::Type;
  if (!scalar->is_valid) return nullptr;
  // clang-format off
  switch (scalar->type->id()) {
    case Type::BOOL: return ValueIn<arrow::BooleanScalar>(*scalar);
    case Type::INT32: return ValueIn<arrow::Int32Scalar>(*scalar);
    case Type::INT64: return ValueIn<arrow::Int64Scalar>(*scalar);
    case Type::DOUBLE: return ValueIn<arrow::DoubleScalar>(*scalar);
    case Type::STRING: case Type::LARGE_STRING: case Type::STRING_VIEW:
      return static_cast<const arrow::BaseBinaryScalar&>(*scalar).view();
    case Type::DENSE_UNION: return ToValue(static_cast<const arrow::DenseUnionScalar&>(*scalar).value);
    default: return scalar;
  }
  // clang-format on
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Table>> ReadBoundRows(
    arrow::flight::MetadataRecordBatchReader& reader, int64_t most_bytes) {
  arrow::RecordBatchVector batches;
  for (int64_t bytes = 0;;) {
    ARROW_ASSIGN_OR_RAISE(arrow::flight::FlightStreamChunk chunk, reader.Next());
    if (!chunk.data && !chunk.app_metadata) break;
    if (!chunk.data || chunk.data->num_columns() == 0) continue;
    // A row counts for something, since a column of NULLs needs no bytes.
    bytes += arrow::util::TotalBufferSize(*chunk.data) +
             std::min(chunk.data->num_rows(), most_bytes) + 1;
    if (bytes > most_bytes) {
      return Refusal(
          Outcome::kTooLarge,
          fmt::format("the parameters are larger than the --max-request-size of {} bytes",
                      most_bytes));
    }
    ARROW_RETURN_NOT_OK(chunk.data->ValidateFull());
    batches.push_back(std::move(chunk.data));
  }
  if (batches.empty()) return nullptr;
  return arrow::Table::FromRecordBatches(batches);
}

arrow::Result<std::vector<Value>> BoundValues(const arrow::Table* rows, int64_t row) {
  std::vector<Value> values;
  if (rows == nullptr) return values;
  for (const auto& column : rows->columns()) {
    ARROW_ASSIGN_OR_RAISE(const auto scalar, column->GetScalar(row));
    values.push_back(ToValue(scalar));
  }
  return values;
}

arrow::Result<std::string> SerializeBoundRows(const arrow::Table* rows) {
  if (rows == nullptr) return std::string();
  ARROW_ASSIGN_OR_RAISE(const auto sink, arrow::io::BufferOutputStream::Create());
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(sink, rows->schema()));
  ARROW_RETURN_NOT_OK(writer->WriteTable(*rows));
  ARROW_RETURN_NOT_OK(writer->Close());
  ARROW_ASSIGN_OR_RAISE(const auto bytes, sink->Finish());
  return bytes->ToString();
}

arrow::Result<std::shared_ptr<arrow::Table>> ParseBoundRows(std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(
                                               std::make_shared<arrow::io::BufferReader>(
                                                   arrow::Buffer::FromString(std::string(bytes)))));
  ARROW_ASSIGN_OR_RAISE(auto rows, reader->ToTable());
  ARROW_RETURN_NOT_OK(rows->ValidateFull());
  return rows;
}

}  // namespace hayfork
