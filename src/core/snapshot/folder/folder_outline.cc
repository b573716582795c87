#include "core/snapshot/folder/folder_outline.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/type.h>

#include "core/snapshot/folder/unlisted_partitions.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Returns a table without files, whose columns are those of the schemas in `first_paths` and of
/// the partition samples in `paths`.
arrow::Result<std::shared_ptr<const FolderTable>> TableWithoutFiles(
    const FileSource& source, const FileSet& paths, const IndexHome& home,
    const std::map<std::string, std::string, std::less<>>& first_paths,
    const ReadContext& context) {
  std::vector<SchemaUse> schemas;
  for (const auto& [schema, path] : first_paths) {
    ARROW_ASSIGN_OR_RAISE(auto parsed, FileSchema::Parse(schema));
    schemas.push_back({std::move(parsed), path});
  }
  // The order of the columns follows from each schema's first file.
  std::ranges::sort(schemas, {}, &SchemaUse::path);
  ARROW_ASSIGN_OR_RAISE(auto layout, FileLayout::Make(home.storage, {}, std::nullopt, nullptr,
                                                      context, false, &schemas));
  return FolderTable::Make(source, paths, std::move(layout));
}

}  // namespace

FolderOutline FolderOutline::Of(const FileSource& source, const FolderTable& table) {
  const FileColumns& columns = table.columns();
  FolderOutline outline{table.definition(), columns.fields(), columns.adds_filename(),
                        table.live_rows(), std::string(table.version())};
  for (int column = 0; column < std::ssize(outline.partitions); ++column) {
    const std::string& name = columns.fields()[column]->name();
    const bool describes_file = (outline.adds_filename && name == kFilenameColumn) ||
                                std::ranges::count(source.metadata_columns, name) > 0;
    if (describes_file || !columns.path_values(column)) outline.partitions[column] = nullptr;
  }
  return outline;
}

arrow::Result<std::shared_ptr<const FolderOutline>> RecallOutline(const FileSource& source,
                                                                  const FileSet& top,
                                                                  const IndexHome& home,
                                                                  const ReadContext& context) {
  const ReadContext quiet = Quiet(context);
  ARROW_ASSIGN_OR_RAISE(const auto packs, home.OpenPacks(quiet));
  if (packs->CountKnownFiles() <= kMostFilesListedInFull) return nullptr;

  PartitionSampler sampler(top.root);
  std::map<std::string, std::string, std::less<>> first_paths;  // by schema
  int64_t rows = 0;
  const auto add = [&](std::string_view relative, std::string_view schema, int64_t file_rows) {
    const std::string path = JoinPath(home.place.data_root, relative);
    if (path == top.root || !IsWithin(path, top.root) || !top.would_take(path)) return;
    rows += file_rows;
    sampler.Add(path);
    const auto first = first_paths.find(schema);
    if (first == first_paths.end()) {
      first_paths.emplace(schema, path);
    } else if (path < first->second) {
      first->second = path;
    }
  };
  ARROW_RETURN_NOT_OK(packs->ForEachKnownFile(add, quiet));
  const FileSet paths{.root = top.root, .partition_samples = sampler.TakeSamples()};
  if (paths.partition_samples.empty() || !sampler.is_regular()) return nullptr;

  // A fault here may lie in files that are gone. If not, the listing will report it.
  const auto table = TableWithoutFiles(source, paths, home, first_paths, quiet).ValueOr(nullptr);
  if (!table) return nullptr;
  TableDefinition definition = *table->definition();
  for (const StoredIndex& stored : packs->definitions()) {
    if (auto index = DefineStoredIndex(stored, table->columns()); index.ok())
      definition.indexes.push_back(std::make_shared<const IndexDefinition>(*std::move(index)));
  }
  auto outline = std::make_shared<FolderOutline>(FolderOutline::Of(source, *table));
  outline->definition = std::make_shared<const TableDefinition>(std::move(definition));
  outline->rows = rows;
  return outline;
}

}  // namespace hayfork
