#include "duckdb/chunk_reader.h"

#include <algorithm>
#include <atomic>

#include <arrow/api.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/util/bitmap_ops.h>

#include "core/base/bytes.h"
#include "core/base/nested_type.h"
#include "core/table/few_strings.h"
#include "core/table/gather.h"
#include "core/table/stored_type.h"
#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

constexpr int64_t kChunkRows = 2048;

/// Retypes each map, also in structs and lists, as a list of its entries, which has the same
/// layout. DuckDB's importer refuses a map that repeats a key, although Parquet files have such
/// maps and DuckDB's own reader takes them.
std::shared_ptr<arrow::ArrayData> MapsAsLists(const std::shared_ptr<arrow::ArrayData>& data) {
  // ReferenceWithMaps does not look inside arrays and unions, which Parquet does not have.
  const arrow::Type::type id = data->type->id();
  if (id != arrow::Type::STRUCT && id != arrow::Type::LIST && id != arrow::Type::MAP) return data;
  std::shared_ptr<arrow::ArrayData> copy = data->Copy();
  arrow::FieldVector fields = data->type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    copy->child_data[i] = MapsAsLists(data->child_data[i]);
    fields[i] = fields[i]->WithType(copy->child_data[i]->type);
  }
  copy->type = id == arrow::Type::MAP ? arrow::list(fields[0]) : WithChildren(data->type, fields);
  return copy;
}

/// Makes `output` hold the rows of `source`, whose type differs at most by MapsAsLists. Only the
/// offsets and NULLs of the maps and their parents are copied.
void ReferenceWithMaps(const duck::Vector& source, duck::Vector output) {
  const duck::LogicalType type = output.GetLogicalType();
  if (source.GetLogicalType() == type) {
    output.Reference(source);
    return;
  }
  source.Flatten();
  const duck::VectorView rows = source.GetView();
  output.SetSize(rows.count);
  if (rows.validity != nullptr) {
    std::copy_n(rows.validity, (rows.count + 63) / 64, output.GetValidityMutable().words);
  }
  if (type.GetTypeId() != duck::LogicalTypeId::STRUCT) {
    std::copy_n(rows.Data<duck::list_entry_t>(), rows.count,
                output.GetDataMutable<duck::list_entry_t>());
  }
  for (duck::idx_t i = 0; i < source.GetChildCount(); ++i) {
    ReferenceWithMaps(source.GetChild(i), output.GetChild(i));
  }
}

/// DuckDB decodes a whole dictionary for each chunk, and reads nested arrays reliably only from
/// their first row. Such columns are copied a chunk at a time.
bool NeedsCopy(const arrow::ArrayData& column) {
  if (arrow::is_nested(column.type->id())) return true;
  const std::shared_ptr<arrow::ArrayData>& dictionary = column.dictionary;
  return dictionary &&
         (dictionary->length > kChunkRows || dictionary->offset != 0 ||
          dictionary->type->id() != arrow::Type::STRING || dictionary->GetNullCount() > 0);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> CopyWhereNeeded(
    const std::shared_ptr<arrow::RecordBatch>& batch) {
  const Fragment fragment(batch);
  std::vector<RowRef> rows(batch->num_rows());
  for (int32_t i = 0; i < batch->num_rows(); ++i) rows[i] = {&fragment, i};
  arrow::FieldVector fields = batch->schema()->fields();
  arrow::ArrayVector columns = batch->columns();
  for (int i = 0; i < batch->num_columns(); ++i) {
    if (!NeedsCopy(*columns[i]->data())) continue;
    ARROW_ASSIGN_OR_RAISE(const auto type, StoredType(fields[i]->type()));
    ARROW_ASSIGN_OR_RAISE(columns[i], GatherColumn(rows, i, type));
    columns[i] = arrow::MakeArray(MapsAsLists(columns[i]->data()));
    fields[i] = fields[i]->WithType(columns[i]->type());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch->num_rows(),
                                  std::move(columns));
}

/// Returns a decimal128 column as `type`, whose values are stored as `T`.
template <typename T>
arrow::Result<std::shared_ptr<arrow::ArrayData>> NarrowDecimals(
    const arrow::ArrayData& column, std::shared_ptr<arrow::DataType> type) {
  constexpr int64_t kWideBytes = sizeof(arrow::Decimal128);
  const int64_t rows = column.length;
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> values,
                        arrow::AllocateBuffer(rows * int64_t{sizeof(T)}));
  const auto* from = column.GetValues<uint8_t>(1, column.offset * kWideBytes);
  T* to = values->mutable_data_as<T>();
#pragma GCC unroll 4
  for (int64_t row = 0; row < rows; ++row) to[row] = LoadLittle<T>(from + row * kWideBytes);
  std::shared_ptr<arrow::Buffer> validity;
  if (column.GetNullCount() > 0) {
    ARROW_ASSIGN_OR_RAISE(
        validity, arrow::internal::CopyBitmap(arrow::default_memory_pool(),
                                              column.buffers[0]->data(), column.offset, rows));
  }
  return arrow::ArrayData::Make(std::move(type), rows, {std::move(validity), std::move(values)},
                                column.GetNullCount());
}

/// Returns a column in a form that DuckDB takes in faster, or null. DuckDB filters and groups a
/// dictionary several times faster than it takes in plain strings. It holds a short decimal in a
/// short integer, and would narrow each value with a checked cast.
arrow::Result<std::shared_ptr<arrow::ArrayData>> FasterForm(const arrow::ArrayData& column) {
  if (column.type->id() != arrow::Type::DECIMAL128) {
    return column.length >= kChunkRows ? EncodeFewStrings(column) : nullptr;
  }
  const auto& type = static_cast<const arrow::DecimalType&>(*column.type);
  if (type.precision() <= arrow::Decimal32Type::kMaxPrecision) {
    return NarrowDecimals<int32_t>(column, arrow::decimal32(type.precision(), type.scale()));
  }
  if (type.precision() <= arrow::Decimal64Type::kMaxPrecision) {
    return NarrowDecimals<int64_t>(column, arrow::decimal64(type.precision(), type.scale()));
  }
  return nullptr;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> InFasterForms(
    std::shared_ptr<arrow::RecordBatch> batch) {
  for (int i = 0; i < batch->num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto faster, FasterForm(*batch->column_data(i)));
    if (!faster) continue;
    ARROW_ASSIGN_OR_RAISE(batch,
                          batch->SetColumn(i, batch->schema()->field(i)->WithType(faster->type),
                                           arrow::MakeArray(faster)));
  }
  return batch;
}

}  // namespace

duck::ArrowImporter MakeImporter(duck::Context& context, const arrow::Schema& schema) {
  ArrowSchema exported;
  OrThrow(arrow::ExportSchema(schema, &exported));
  const std::unique_ptr<ArrowSchema, void (*)(ArrowSchema*)> owner(&exported, ArrowSchemaRelease);
  return {context, exported, kChunkRows};
}

void ChunkReader::Reset(arrow::RecordBatchVector batches) {
  batches_ = std::move(batches);
  next_batch_ = 0;
}

bool ChunkReader::Next(duck::Context& context, std::span<const int> columns,
                       const duck::DataChunk& output) {
  while (!importer_ || !chunk_.emplace(importer_->NextChunk())) {
    if (next_batch_ == batches_.size()) return false;
    const std::shared_ptr<arrow::RecordBatch>& batch = batches_[next_batch_];
    if (std::ranges::any_of(batch->column_data(),
                            [](auto& column) { return NeedsCopy(*column); })) {
      Import(context, *OrThrow(CopyWhereNeeded(batch->Slice(next_row_, kChunkRows))));
      next_row_ += kChunkRows;
      if (next_row_ < batch->num_rows()) continue;
    } else {
      Import(context, *OrThrow(InFasterForms(batch)));
    }
    ++next_batch_;
    next_row_ = 0;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const duck::Vector column = chunk_->GetVector(columns[i]);
    NameDictionary(column, first_dictionary_ + columns[i]);
    ReferenceWithMaps(column, output.GetVector(i));
  }
  return true;
}

void ChunkReader::Import(duck::Context& context, const arrow::RecordBatch& batch) {
  const auto same_type = [](const auto& a, const auto& b) { return a->type()->Equals(b->type()); };
  if (!importer_ ||
      !std::ranges::equal(batch.schema()->fields(), imported_schema_->fields(), same_type)) {
    importer_.emplace(MakeImporter(context, *batch.schema()));
    imported_schema_ = batch.schema();
  }
  static std::atomic<uint64_t> dictionaries = 0;
  first_dictionary_ = dictionaries.fetch_add(batch.num_columns());
  ArrowArray exported;
  OrThrow(arrow::ExportRecordBatch(batch, &exported));
  const std::unique_ptr<ArrowArray, void (*)(ArrowArray*)> owner(&exported, ArrowArrayRelease);
  importer_->Append(exported, /*consume=*/true, /*flush=*/true);
}

}  // namespace hayfork
