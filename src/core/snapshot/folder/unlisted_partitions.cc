#include "core/snapshot/folder/unlisted_partitions.h"

#include <algorithm>

#include "core/base/names.h"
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

}  // namespace

bool PathSurvey::Add(std::string_view path) {
  if (ParentPath(path) == last_folder_) return false;
  last_folder_ = ParentPath(path);
  bool is_new = false;
  size_t level = 0;
  for (const std::string_view folder : PartitionFolders(path, root_)) {
    const std::string column = PartitionName(folder);
    if (level == columns_.size()) {
      is_regular_ &= std::ranges::none_of(
          columns_, [&](const auto& outer) { return SameName(outer, column); });
      columns_.push_back(column);
    }
    is_regular_ &= columns_[level] == column;
    is_new |= kinds_.emplace(level++, PartitionKind(folder)).second;
  }
  return is_new;
}

arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home,
                                                 const ReadContext& context) {
  const IndexPlace& place = home.place;
  const ReadContext quiet{context.counters, context.cache, {}, context.is_cancelled};
  ARROW_ASSIGN_OR_RAISE(const auto packs,
                        IndexFolder::Open(home.storage, place.path, place.files, quiet));
  ARROW_ASSIGN_OR_RAISE(const std::set<std::string> indexed, packs->KnownPaths(quiet));
  UnlistedPartitions unlisted;
  if (std::ssize(indexed) <= kMostFilesListedInFull) return unlisted;

  PathSurvey survey(listed.root);
  for (const FileInfo& file : listed.files) survey.Add(file.path);
  std::set<const FileInfo*> known;
  std::vector<FileInfo> partition_samples;
  std::string_view surveyed_folder;
  for (const std::string& relative : indexed) {
    if (!surveyed_folder.empty() && ParentPath(relative) == surveyed_folder) continue;
    std::string path = JoinPath(place.data_root, relative);
    const FileInfo* folder = IsWithin(path, listed.root) ? listed.PassedOver(path) : nullptr;
    if (folder == nullptr || !listed.would_take(path)) continue;
    surveyed_folder = ParentPath(relative);
    known.insert(folder);
    if (survey.Add(path)) partition_samples.push_back({.path = std::move(path)});
  }

  if (!survey.is_regular()) return unlisted;
  for (const FileInfo& folder : listed.passed_over) {
    bool is_unknown = !known.contains(&folder);
    if (!is_unknown && !storage.is_remote()) {
      ARROW_ASSIGN_OR_RAISE(
          is_unknown, HasNewFile(storage, listed, folder.path, place, indexed, context.counters));
    }
    if (is_unknown) unlisted.unknown.push_back(folder.path);
  }
  if (!unlisted.unknown.empty()) return unlisted;
  ARROW_RETURN_NOT_OK(ForEachConcurrently(storage, std::ssize(partition_samples), [&](int64_t i) {
    return storage.Stat(partition_samples[i].path, context.counters).Value(&partition_samples[i]);
  }));
  if (std::ranges::all_of(partition_samples,
                          [](const FileInfo& file) { return file.type == FileInfo::kFile; })) {
    unlisted.partition_samples = std::move(partition_samples);
  }
  return unlisted;
}

}  // namespace hayfork
