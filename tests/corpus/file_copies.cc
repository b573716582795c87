#include "corpus/file_copies.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/index/kind.h"
#include "core/indexing/file_indexes.h"
#include "support/write_parquet.h"

namespace hayfork::corpus {

arrow::Result<FileCopies::Entry> FileCopies::Write(const CatalogEntry& entry) {
  const TableDefinition& table = *entry.table()->definition();
  if (!ParquetKeeps(*arrow::struct_(table.schema->fields()))) return nullptr;
  const std::string folder = fmt::format("{}/{}", folder_.path(), written_++);
  ARROW_ASSIGN_OR_RAISE(const auto rows, StoredRows(entry.shared_table()));
  const ParquetShape shape{.group_rows = table.fragment_rows * cuts_.fragments_per_group,
                           .page_rows = table.fragment_rows + 1,
                           .v2_pages = written_ % 2 == 0};
  const int64_t file_rows = shape.group_rows * cuts_.groups_per_file;
  for (int64_t begin = 0; begin < std::max<int64_t>(rows->num_rows(), 1); begin += file_rows) {
    ARROW_RETURN_NOT_OK(WriteParquet(*rows->Slice(begin, file_rows),
                                     fmt::format("{}/{:09}.parquet", folder, begin), shape));
  }
  if (!table.indexes.empty()) ARROW_RETURN_NOT_OK(Index(table, folder));
  return std::make_shared<const CatalogEntry>(
      CatalogEntry{entry.name, FilesInPlace{FileSource{{folder}}, entry.shared_table()}});
}

// Not through SQL, which would refuse the primary key's name.
arrow::Status FileCopies::Index(const TableDefinition& table, const std::string& folder) {
  std::vector<StoredIndex> indexes;
  indexes.reserve(table.indexes.size());
  for (const auto& index : table.indexes) {
    indexes.push_back(StoredIndex::Of(*index, *table.schema, table.fragment_rows));
  }
  const auto context = engine().files->NewContext({});
  ARROW_ASSIGN_OR_RAISE(const auto storage, engine().files->storage().For(folder));
  ARROW_RETURN_NOT_OK(AddIndexes({storage, folder + ".hayfork"}, std::move(indexes), *context));
  const FileSource source{{folder}};
  return FileIndexes(*engine().files, source, {}, *context).Update().status();
}

}  // namespace hayfork::corpus
