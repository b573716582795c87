#include "core/parquet/rewrite/old_file.h"

#include <string>
#include <utility>

#include "core/parquet/rewrite/footer_fields.h"

namespace hayfork::pq {

arrow::Result<OldFile> OldFile::Open(InputFile& file, const ReadContext& context) {
  OldFile old;
  ARROW_ASSIGN_OR_RAISE(old.places, ReadFooter(file, context));
  ARROW_ASSIGN_OR_RAISE(const ThriftStruct footer, ReadFooterStruct(file, context.counters));
  for (const int id : {file_metadata::kVersion, file_metadata::kSchema, file_metadata::kKeyValues,
                       file_metadata::kCreatedBy, file_metadata::kColumnOrders}) {
    old.empty_footer.CopyField(id, footer);
  }
  old.empty_footer.SetInt(file_metadata::kRows, ThriftField::kInt64, 0);
  old.empty_footer.SetStructs(file_metadata::kRowGroups, {});
  const std::string empty = old.empty_footer.Serialize();
  old.described = parquet::FileMetaData::Make(empty.data(), int64_t{std::ssize(empty)});
  const parquet::SchemaDescriptor& schema = *old.described->schema();

  std::vector<ThriftStruct> groups = footer.Structs(file_metadata::kRowGroups);
  for (size_t number = 0; number < groups.size(); ++number) {
    const RowGroupMap& group = old.places.row_groups.at(number);
    if (group.rows() == 0) continue;
    old.groups.push_back(std::move(groups[number]));
    const RowRange rows{old.rows, old.rows + group.rows()};
    old.rows = rows.end;
    old.columns.resize(schema.num_columns());
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      ARROW_ASSIGN_OR_RAISE(const ChunkMap* map, group.Chunk(leaf));
      old.columns[leaf].push_back({file, *map, *schema.Column(leaf), rows});
    }
  }
  return old;
}

}  // namespace hayfork::pq
