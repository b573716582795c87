#include "core/snapshot/folder/unlisted_partitions.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/index/pack/index_folder.h"
#include "core/storage/glob.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

/// Whether a partition that was passed over has a file that the packs do not know. This takes only
/// the names in its folders, which on a local disk cost little.
arrow::Result<bool> HasNewFile(FileSystem& storage, const FileSet& listed,
                               const std::string& folder, const IndexPlace& place,
                               const std::set<std::string>& indexed, IoCounters& counters) {
  const std::string prefix = JoinPath(folder, "").substr(JoinPath(place.data_root, "").size());
  const auto skip = [&](std::string_view path, FileInfo::Type type) {
    if (type == FileInfo::kFolder) return IsBookkeeping(BaseName(path), type);
    return indexed.contains(prefix + std::string(path)) ||
           !listed.would_take(JoinPath(folder, path));
  };
  const auto others = storage.List(folder, skip, counters);
  if (IsNotFound(others.status())) return false;
  ARROW_RETURN_NOT_OK(others);
  return !others->empty();
}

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

arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home,
                                                 const ReadContext& context) {
  const IndexPlace& place = home.place;
  ARROW_ASSIGN_OR_RAISE(const auto packs, home.OpenPacks(Quiet(context)));
  ARROW_ASSIGN_OR_RAISE(const std::set<std::string> indexed, packs->KnownPaths(Quiet(context)));
  UnlistedPartitions unlisted;
  if (std::ssize(indexed) <= kMostFilesListedInFull) return unlisted;

  PartitionSampler sampler(listed.root);
  for (const FileInfo& file : listed.files) sampler.Add(file.path);
  // The listed files need no samples.
  sampler.TakeSamples();
  std::set<const FileInfo*> known;
  std::string_view sampled_folder;
  for (const std::string& relative : indexed) {
    if (!sampled_folder.empty() && ParentPath(relative) == sampled_folder) continue;
    const std::string path = JoinPath(place.data_root, relative);
    const FileInfo* folder = IsWithin(path, listed.root) ? listed.PassedOver(path) : nullptr;
    if (folder == nullptr || !listed.would_take(path)) continue;
    sampled_folder = ParentPath(relative);
    known.insert(folder);
    sampler.Add(path);
  }

  if (!sampler.is_regular()) return unlisted;
  for (const FileInfo& folder : listed.passed_over) {
    bool is_unknown = !known.contains(&folder);
    if (!is_unknown && !storage.is_remote()) {
      ARROW_ASSIGN_OR_RAISE(
          is_unknown, HasNewFile(storage, listed, folder.path, place, indexed, context.counters));
    }
    if (is_unknown) unlisted.unknown.push_back(folder.path);
  }
  if (!unlisted.unknown.empty()) return unlisted;
  std::vector<FileInfo> samples = sampler.TakeSamples();
  ARROW_RETURN_NOT_OK(ForEachConcurrently(storage, std::ssize(samples), [&](int64_t i) {
    return storage.Stat(samples[i].path, context.counters).Value(&samples[i]);
  }));
  const auto exists = [](const FileInfo& file) { return file.type == FileInfo::kFile; };
  if (std::ranges::all_of(samples, exists)) unlisted.partition_samples = std::move(samples);
  return unlisted;
}

}  // namespace hayfork
