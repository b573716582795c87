#include "core/snapshot/folder/unlisted_partitions.h"

#include <algorithm>
#include <set>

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
