#include "core/storage/index_place.h"

#include <algorithm>
#include <filesystem>

#include "core/storage/links.h"
#include "core/storage/path.h"

namespace hayfork {

std::vector<IndexPlace> IndexPlaces(std::string_view root) {
  std::vector<IndexPlace> candidates;
  const bool has_links = RealPath(std::string(root)) != root;
  for (; !ParentPath(root).empty(); root = ParentPath(root)) {
    candidates.push_back(
        {.path = std::string(root).append(kIndexFolderSuffix), .data_root = std::string(root)});
    // A link shares the indexes of its target.
    std::error_code error;
    if (!has_links || !std::filesystem::is_symlink(root, error)) continue;
    candidates.push_back({.path = RealPath(std::string(root)).append(kIndexFolderSuffix),
                          .data_root = std::string(root)});
  }
  return candidates;
}

arrow::Result<std::vector<FileInfo>> ListIndexFolder(FileSystem& files, const std::string& folder,
                                                     IoCounters& counters) {
  const auto hidden = [](std::string_view path, FileInfo::Type) {
    return BaseName(path).starts_with('.');
  };
  auto found = files.List(folder, hidden, counters);
  if (IsNotFound(found.status())) return std::vector<FileInfo>();
  if (found.ok()) std::ranges::sort(*found, {}, &FileInfo::path);
  return found;
}

arrow::Result<std::optional<IndexPlace>> FindIndexPlace(FileSystem& files,
                                                        std::vector<IndexPlace> candidates,
                                                        IoCounters& counters) {
  std::atomic<int64_t> nearest_found = std::ssize(candidates);
  const arrow::Status status = ForEachConcurrently(files, std::ssize(candidates), [&](int64_t i) {
    if (i > nearest_found) return arrow::Status::OK();
    auto found = ListIndexFolder(files, candidates[i].path, counters);
    if (!found.ok()) return IsAccessDenied(found.status()) ? arrow::Status::OK() : found.status();
    candidates[i].files = *std::move(found);
    if (!candidates[i].files.empty()) nearest_found = i;
    return arrow::Status::OK();
  });
  ARROW_RETURN_NOT_OK(status);
  for (IndexPlace& candidate : candidates) {
    if (!candidate.files.empty()) return std::move(candidate);
  }
  return std::nullopt;
}

}  // namespace hayfork
