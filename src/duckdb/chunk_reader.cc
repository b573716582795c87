#include "duckdb/chunk_reader.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>

#include "core/table/few_strings.h"
#include "core/table/gather.h"
#include "core/table/stored_type.h"
#include "duckdb/maps_as_lists.h"

namespace hayfork {
namespace {

constexpr int64_t kChunkRows = 2048;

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

/// DuckDB filters and groups a dictionary several times faster than it takes in plain strings.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> WithDictionaries(
    std::shared_ptr<arrow::RecordBatch> batch) {
  for (int i = 0; batch->num_rows() >= kChunkRows && i < batch->num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto encoded, EncodeFewStrings(*batch->column_data(i)));
    if (!encoded) continue;
    ARROW_ASSIGN_OR_RAISE(batch,
                          batch->SetColumn(i, batch->schema()->field(i)->WithType(encoded->type),
                                           arrow::MakeArray(encoded)));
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

const duck::DataChunk* ChunkReader::Next(duck::Context& context) {
  while (true) {
    if (importer_) {
      chunk_.emplace(importer_->NextChunk());
      if (*chunk_) return &*chunk_;
    }
    if (next_batch_ == batches_.size()) return nullptr;
    const std::shared_ptr<arrow::RecordBatch>& batch = batches_[next_batch_];
    if (std::ranges::any_of(batch->column_data(),
                            [](auto& column) { return NeedsCopy(*column); })) {
      Import(context, *OrThrow(CopyWhereNeeded(batch->Slice(next_row_, kChunkRows))));
      next_row_ += kChunkRows;
      if (next_row_ < batch->num_rows()) continue;
    } else {
      Import(context, *OrThrow(WithDictionaries(batch)));
    }
    ++next_batch_;
    next_row_ = 0;
  }
}

void ChunkReader::Import(duck::Context& context, const arrow::RecordBatch& batch) {
  const auto same_type = [](const auto& a, const auto& b) { return a->type()->Equals(b->type()); };
  if (!importer_ ||
      !std::ranges::equal(batch.schema()->fields(), imported_schema_->fields(), same_type)) {
    importer_.emplace(MakeImporter(context, *batch.schema()));
    imported_schema_ = batch.schema();
  }
  ArrowArray exported;
  OrThrow(arrow::ExportRecordBatch(batch, &exported));
  const std::unique_ptr<ArrowArray, void (*)(ArrowArray*)> owner(&exported, ArrowArrayRelease);
  importer_->Append(exported, /*consume=*/true, /*flush=*/true);
}

}  // namespace hayfork
