#include "engine/erase/emptied_partitions.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <ranges>
#include <tuple>

#include "core/storage/disk.h"
#include "core/storage/index_place.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

constexpr std::string_view kNotePrefix = ".hayfork-emptied-";

/// The names under a folder, each with whether it is a folder. Links are not followed.
using FolderEntries = std::map<std::string, bool>;

arrow::Status AddEntries(FileSystem& files, const std::string& folder, FolderEntries& entries,
                         const ReadContext& context) {
  if (IsRemotePath(folder)) {
    const auto listed = files.List(folder, {}, context.counters);
    for (const FileInfo& file : listed.ValueOr(std::vector<FileInfo>())) entries[file.path] = false;
    return IsNotFound(listed.status()) ? arrow::Status::OK() : listed.status();
  }
  std::error_code error;
  // A folder that cannot be listed here cannot be removed either, and is reported then.
  for (std::filesystem::directory_iterator each(folder, error), end; each != end;
       each.increment(error)) {
    const bool is_folder = std::filesystem::is_directory(each->symlink_status(error));
    entries[each->path()] = is_folder;
    if (is_folder) ARROW_RETURN_NOT_OK(AddEntries(files, each->path(), entries, context));
  }
  return arrow::Status::OK();
}

/// Whether a file, given by its path from a partition, is of no use without the partition's rows.
bool IsLeftover(std::string_view path) {
  const std::string_view name = BaseName(path);
  return path.find(fmt::format("{}/", kIndexFolderSuffix)) != std::string_view::npos ||
         name.starts_with(".hayfork-") || name == "_SUCCESS" || name == "_common_metadata" ||
         (name.starts_with('.') && name.ends_with(".crc"));
}

}  // namespace

void NoteEmptiedPartition(const std::string& folder) {
  if (IsRemotePath(folder)) return;
  // The erasure can do without the note, if its name is too long.
  std::ignore = LocalDisk()->Open(
      JoinPath(ParentPath(folder), fmt::format("{}{}", kNotePrefix, BaseName(folder))),
      Disk::Mode::kCreate);
}

arrow::Result<std::vector<std::string>> RemoveEmptiedPartitions(FileSystem& files,
                                                                const std::string& root,
                                                                std::set<std::string> folders,
                                                                const ReadContext& context) {
  FolderEntries all;
  if (!IsRemotePath(root)) ARROW_RETURN_NOT_OK(AddEntries(files, root, all, context));
  std::vector<std::string> notes;
  std::map<std::string, std::string> link_targets;
  std::error_code error;
  for (const auto& [path, is_folder] : all) {
    if (std::filesystem::is_symlink(path, error)) link_targets[path] = RealPath(path);
    if (!BaseName(path).starts_with(kNotePrefix) ||
        BaseName(path).find('=') == std::string_view::npos)
      continue;
    folders.insert(JoinPath(ParentPath(path), BaseName(path).substr(kNotePrefix.size())));
    notes.push_back(path);
  }
  std::vector<std::string> left;
  for (const std::string& folder : folders) {
    FolderEntries going;
    for (const std::string& each : {folder, fmt::format("{}{}", folder, kIndexFolderSuffix)}) {
      if (!IsRemotePath(each)) going[each] = true;
      if (link_targets.contains(each) && each != folder) continue;
      ARROW_RETURN_NOT_OK(AddEntries(files, each, going, context));
    }
    // Links into the folder go with it, and so are no obstacle.
    const std::string real_folder = RealPath(folder);
    for (const auto& [link, target] : link_targets) {
      if (IsWithin(target, real_folder)) going[link] = true;
    }
    const auto obstacle = std::ranges::find_if(going, [&](const auto& entry) {
      return !entry.second && !IsLeftover(entry.first.substr(folder.size()));
    });
    if (obstacle != going.end()) {
      left.push_back(fmt::format(
          "no rows are left in \"{}\", but its name stays, because it holds \"{}\"; if the name "
          "must go, rename the folder and purge the indexes",
          folder, obstacle->first));
      continue;
    }
    // Each name goes by itself, so that a file which a writer adds meanwhile is safe.
    for (const auto& [path, is_folder] : std::views::reverse(going)) {
      if (IsRemotePath(path)) {
        ARROW_RETURN_NOT_OK(files.Remove(path, context.counters));
      } else if (std::remove(path.c_str()) != 0 && !MeansMissing(errno)) {
        return SystemError("remove", path);
      }
      if (link_targets.contains(path))
        context.Warn(
            fmt::format("removed the link \"{}\", which led into an erased partition", path));
    }
  }
  for (const std::string& note : notes) ARROW_RETURN_NOT_OK(files.Remove(note, context.counters));
  return left;
}

}  // namespace hayfork
