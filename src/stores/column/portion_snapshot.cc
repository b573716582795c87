#include "stores/column/portion_snapshot.h"

#include <algorithm>
#include <numeric>

#include <arrow/api.h>

#include "core/base/error.h"
#include "core/table/gather.h"
#include "stores/column/portion_types.h"

namespace hayfork {

arrow::Result<MappedRowGroup> PortionFile::ReadMap(size_t group, const ReadContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto input, Open("", context));
  const auto& [offset, schema_bytes, map_bytes] = portion_.directory;
  const arrow::io::ReadRange ranges[] = {
      {offset, schema_bytes},
      {std::accumulate(map_bytes.data(), map_bytes.data() + group, offset + schema_bytes),
       map_bytes[group]}};
  ARROW_ASSIGN_OR_RAISE(const auto read, input->ReadRanges(ranges, context.counters));
  std::string schema_key = "portion schema:" + read[0]->ToString();
  auto schema = context.cache.Find<FileSchema>(schema_key);
  if (!schema) {
    ARROW_ASSIGN_OR_RAISE(schema, FileSchema::Parse(std::string_view(*read[0])));
    constexpr int64_t kParsedGrowth = 32;
    context.cache.Insert(std::move(schema_key), schema, kParsedGrowth * schema_bytes);
  }
  ARROW_ASSIGN_OR_RAISE(const RowGroupMap map, RowGroupMap::Parse(std::string_view(*read[1])));
  if (map.rows() != portion_.group_rows[group] ||
      std::cmp_not_equal(schema->arrow_schema()->num_fields(), portion_.column_ids.size())) {
    return ChangedFile(portion_.file->info().path);
  }
  return MappedRowGroup{std::move(schema), map};
}

arrow::Result<std::shared_ptr<const MappedRowGroup>> PortionFile::Map(
    size_t group, const ReadContext& context) const {
  std::string key = fmt::format("portion map:{} {}", group, portion_.file->name());
  if (auto cached = context.cache.Find<MappedRowGroup>(key)) return cached;
  arrow::Result<MappedRowGroup> read = ReadMap(group, context);
  if (!read.ok()) return OnReadError(read.status());
  auto mapped = std::make_shared<const MappedRowGroup>(*std::move(read));
  context.cache.Insert(std::move(key), mapped, mapped->map.memory_bytes());
  return mapped;
}

arrow::Result<std::shared_ptr<InputFile>> PortionFile::Open(const std::string& /*version*/,
                                                            const ReadContext& context) const {
  return portion_.file->files().OpenImmutable(portion_.file->info(), context.counters);
}

arrow::Result<RowSet> PortionFile::WithoutDeleted(RowSet rows,
                                                  const ReadContext& /*context*/) const {
  if (dead_ == nullptr || dead_->count() == 0) return rows;
  RowSet live;
  for (const RowRange range : rows.ranges()) {
    dead_->AddLive({first_row_ + range.begin, first_row_ + range.end}, &live);
  }
  return live.Shifted(-first_row_);
}

int PortionFile::PlaceOf(int column) const {
  const std::vector<int>& ids = portion_.column_ids;
  const auto found = std::ranges::find(ids, table_.origins[column].id);
  return found == ids.end() ? kAbsent : static_cast<int>(found - ids.begin());
}

arrow::Result<std::shared_ptr<arrow::Array>> PortionFile::Fill(int column,
                                                               const RowSet& rows) const {
  return RepeatValue(table_.origins[column].earlier_value, table_.schema->field(column),
                     rows.CountRows());
}

arrow::Result<std::shared_ptr<arrow::Array>> PortionFile::Convert(
    int column, const std::shared_ptr<arrow::Array>& values) const {
  if (PlaceOf(column) == kAbsent) return values;
  const auto data = FromPortionForm(values->data(), table_.schema->field(column)->type());
  if (!data.ok()) return OnReadError(data.status());
  return *data == values->data() ? values : arrow::MakeArray(*data);
}

arrow::Status PortionFile::OnReadError(const arrow::Status& error) const {
  const std::string& path = portion_.file->info().path;
  // Nobody else writes to a portion, so one that has changed is damaged.
  if (IsChangedFile(error)) {
    return arrow::Status::IOError(
        "\"", path,
        "\" is damaged or missing; `hayfork check` lists the damage, and a backup mends it");
  }
  if (error.message().find(path) != std::string::npos) return error;
  return At(fmt::format("cannot read \"{}\"", path), error);
}

arrow::Result<OpenGroup> OpenPortionGroup(const Portion& portion, size_t group,
                                          const TableDefinition& table, ReadOptions options,
                                          const ReadContext& context) {
  auto file = std::make_unique<PortionFile>(portion, table);
  ARROW_ASSIGN_OR_RAISE(auto mapped, file->Map(group, context));
  const int64_t* sizes = portion.group_rows.data();
  const RowId first_row = std::accumulate(sizes, sizes + group, RowId{0});
  return OpenGroup{std::move(file), table.schema->fields(), first_row, std::move(mapped), options,
                   context};
}

std::unique_ptr<DataFile> PortionSnapshot::File(size_t file) const {
  return std::make_unique<PortionFile>(*layout_.portions[file], *layout_.definition, &dead_,
                                       numbering().file_rows()[file].begin);
}

arrow::Result<std::vector<std::shared_ptr<const MappedRowGroup>>> PortionSnapshot::MapRowGroups(
    std::span<const size_t> groups, const ReadContext& context) const {
  std::vector<std::shared_ptr<const MappedRowGroup>> maps;
  for (const size_t place : groups) {
    const RowNumbering::Group& group = numbering().groups()[place];
    const PortionFile file(*layout_.portions[group.file], *layout_.definition);
    ARROW_ASSIGN_OR_RAISE(maps.emplace_back(), file.Map(group.number, context));
  }
  return maps;
}

}  // namespace hayfork
