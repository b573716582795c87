#include "stores/column/portion.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/byte_size.h>

#include "core/base/checksum.h"
#include "core/base/parallel.h"
#include "core/index/pack/format/envelope.h"
#include "stores/column/portion_types.h"

namespace hayfork {
namespace {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> BatchInPortionForm(
    const arrow::RecordBatch& batch, const TableDefinition& table) {
  arrow::FieldVector fields;
  arrow::ArrayDataVector columns;
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), ToPortionForm(batch.column_data(i)));
    const auto id =
        arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(table.origins[i].id)});
    fields.push_back(table.schema->field(i)->WithType(columns.back()->type)->WithMetadata(id));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch.num_rows(),
                                  std::move(columns));
}

/// Counts common types directly, because Arrow's count builds arrays of ranges, which would be the
/// largest cost of a small write.
int64_t ArrayBytes(const arrow::ArrayData& data) {
  const arrow::Type::type id = data.type->id();
  if (data.length == 0) return 0;
  if (id == arrow::Type::STRING || id == arrow::Type::BINARY) {
    const auto* offsets = data.GetValues<int32_t>(1);
    return offsets[data.length] - offsets[0] + 4 * data.length;
  }
  if (arrow::is_primitive(id) || arrow::is_decimal(id)) {
    return (data.type->bit_width() * data.length + 7) / 8;
  }
  return arrow::util::ReferencedBufferSize(data).ValueOr(arrow::util::TotalBufferSize(data));
}

}  // namespace

ColumnTableSizes::ColumnTableSizes(const TableDefinition& table)
    : fragment_rows(std::min(table.fragment_rows, packs::kMaxFragmentRows)) {
  const int64_t scale = std::min<int64_t>(fragment_rows, 128);
  const int64_t usual_group_rows = 8 * scale * scale;
  group_rows = std::max<int64_t>(usual_group_rows / fragment_rows, 1) * fragment_rows;
  portion_rows = std::max(8 * usual_group_rows, group_rows);
  log_rows = usual_group_rows / 4;
}

int64_t MemoryBytes(const arrow::RecordBatchVector& rows) {
  int64_t bytes = 0;
  for (const auto& batch : rows) {
    for (const auto& column : batch->column_data()) bytes += ArrayBytes(*column);
  }
  return bytes;
}

int64_t Portion::rows() const {
  return std::accumulate(group_rows.begin(), group_rows.end(), int64_t{0});
}

arrow::Result<PortionPtr> Portion::Write(const arrow::RecordBatchVector& rows,
                                         const TableDefinition& table, TableFiles& files,
                                         const WriteContext& context) {
  ARROW_RETURN_NOT_OK(context.io->CheckCancelled());
  const int64_t most = ColumnTableSizes(table).group_rows;
  auto portion = std::make_shared<Portion>();
  portion->memory_bytes = MemoryBytes(rows);
  portion->column_ids = table.FieldIds();
  std::vector<arrow::RecordBatchVector> groups;
  for (const auto& given : rows) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, BatchInPortionForm(*given, table));
    for (int64_t offset = 0; offset < batch->num_rows();) {
      if (groups.empty() || portion->group_rows.back() == most) {
        groups.emplace_back();
        portion->group_rows.push_back(0);
      }
      const auto& slice =
          groups.back().emplace_back(batch->Slice(offset, most - portion->group_rows.back()));
      portion->group_rows.back() += slice->num_rows();
      offset += slice->num_rows();
    }
  }
  const int threads = context.threads > 0 ? context.threads : ThreadsFor(portion->rows());
  ARROW_ASSIGN_OR_RAISE(WrittenPortion written,
                        WritePortion(groups[0][0]->schema(), groups, threads, *context.io));

  std::string name = TableFiles::NewId() + ".parquet";
  ARROW_ASSIGN_OR_RAISE(const auto output,
                        files.Create(files.home()->PathOf(name), context.io->counters));
  RunningChecksum checksum;
  int64_t size = 0;
  for (const auto& piece : written.pieces) {
    checksum.Add(std::string_view(*piece));
    size += piece->size();
    ARROW_RETURN_NOT_OK(output->Write(std::string_view(*piece)));
  }
  ARROW_RETURN_NOT_OK(output->Commit());
  portion->file =
      std::make_shared<const OwnedFile>(files.shared_from_this(), std::move(name), size);
  portion->checksum = checksum.value();
  portion->directory = std::move(written.directory);
  return portion;
}

arrow::Status Portion::Verify(const ReadContext& context) const {
  constexpr int64_t kStep = 1 << 20;
  const FileInfo& info = file->info();
  ARROW_ASSIGN_OR_RAISE(const FileInfo now, file->files().Stat(info.path, context.counters));
  if (now.size != info.size) is_damaged = true;
  if (now.type == FileInfo::kMissing) return Invalid("\"{}\" is missing", info.path);
  if (now.size != info.size) {
    return Invalid("\"{}\" is damaged: it has {} bytes, not {}", info.path, now.size, info.size);
  }
  ARROW_ASSIGN_OR_RAISE(const auto input, file->files().OpenImmutable(info, context.counters));
  RunningChecksum sum;
  for (int64_t offset = 0; offset < info.size; offset += kStep) {
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    ARROW_ASSIGN_OR_RAISE(
        const auto bytes,
        input->Read({offset, std::min(kStep, info.size - offset)}, context.counters));
    sum.Add(std::string_view(*bytes));
  }
  if (sum.value() == checksum) return arrow::Status::OK();
  is_damaged = true;
  return Invalid("\"{}\" is damaged: it fails its checksum", info.path);
}

}  // namespace hayfork
