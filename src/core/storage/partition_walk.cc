#include "core/storage/partition_walk.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "core/base/names.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"

namespace hayfork {
namespace {

class PartitionWalk {
 public:
  PartitionWalk(FileSystem& files, const std::string& root, const FileSetOptions& options,
                const FileSystem::ListFilter& skip, IoCounters& counters)
      : files_(files),
        root_(root),
        root_bytes_(JoinPath(root, "").size()),
        partitions_(options.partitions),
        kept_(options.never_passed_over),
        skip_(skip),
        counters_(counters) {}

  arrow::Result<PartitionListing> Run(const std::vector<FileInfo>* children) {
    if (children != nullptr) sounded_[root_] = WithoutSkipped(*children);
    ARROW_ASSIGN_OR_RAISE(const int tested_depth, Sound());
    std::vector<std::string> level = {root_};
    for (int depth = 0; !level.empty(); ++depth) {
      ARROW_RETURN_NOT_OK(ForEachConcurrently(files_, std::ssize(level), [&](int64_t i) {
        const arrow::Status status = Visit(level[i], depth < tested_depth);
        // A partition may go while it is being listed.
        return depth > 0 && IsNotFound(status) ? arrow::Status::OK() : status;
      }));
      level = std::exchange(next_level_, {});
    }
    std::ranges::sort(found_.passed_over, {}, &FileInfo::path);
    return std::move(found_);
  }

 private:
  static bool IsFolder(const FileInfo& entry) { return entry.type == FileInfo::kFolder; }

  bool RulesOut(std::string_view folder) const {
    return partitions_.RulesOut(folder.substr(root_bytes_));
  }

  bool PassesOver(const std::string& folder) const {
    return RulesOut(folder) &&
           std::ranges::none_of(kept_, [&](const auto& each) { return IsWithin(folder, each); });
  }

  arrow::Result<std::vector<FileInfo>> Children(const std::string& folder) {
    ARROW_ASSIGN_OR_RAISE(std::vector<FileInfo> children, files_.ListChildren(folder, counters_));
    return WithoutSkipped(std::move(children));
  }

  std::vector<FileInfo> WithoutSkipped(std::vector<FileInfo> children) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(children, [&](const FileInfo& child) {
      return skip_(std::string_view(child.path).substr(root_bytes_), child.type);
    });
    return children;
  }

  /// Follows one line of partitions down, and returns how many levels it takes to meet all the
  /// tested columns among them.
  arrow::Result<int> Sound() {
    std::vector<std::string> unmet = partitions_.tested_columns();
    int tested_depth = 0;
    std::string folder = root_;
    for (int depth = 1; !folder.empty() && !unmet.empty(); ++depth) {
      if (!sounded_.contains(folder)) {
        arrow::Result<std::vector<FileInfo>> children = Children(folder);
        if (depth > 1 && IsNotFound(children.status())) break;
        ARROW_ASSIGN_OR_RAISE(sounded_[folder], std::move(children));
      }
      for (const FileInfo& child : sounded_[std::exchange(folder, "")]) {
        const std::string column = IsFolder(child) ? PartitionName(BaseName(child.path)) : "";
        if (column.empty()) continue;
        if (std::erase_if(unmet, [&](const auto& name) { return SameName(name, column); }) > 0)
          tested_depth = depth;
        if (child.path > folder && !RulesOut(child.path)) folder = child.path;
      }
    }
    return tested_depth;
  }

  arrow::Status Visit(const std::string& folder, bool by_level) {
    std::vector<FileInfo> entries;
    const auto sounded = sounded_.find(folder);
    if (sounded != sounded_.end() &&
        (by_level || std::ranges::none_of(sounded->second, IsFolder))) {
      entries = std::move(sounded->second);
    } else {
      ARROW_ASSIGN_OR_RAISE(entries, by_level ? Children(folder) : AllUnder(folder));
    }
    const std::scoped_lock lock(mutex_);
    for (FileInfo& entry : entries) {
      if (entry.type == FileInfo::kFile) {
        found_.files.push_back(std::move(entry));
      } else if (PassesOver(entry.path)) {
        found_.passed_over.push_back(std::move(entry));
      } else if (IsFolder(entry)) {
        next_level_.push_back(std::move(entry.path));
      }
    }
    return arrow::Status::OK();
  }

  arrow::Result<std::vector<FileInfo>> AllUnder(const std::string& folder) {
    const std::string prefix = JoinPath(folder, "").substr(root_bytes_);
    const auto skip = [&](std::string_view path, FileInfo::Type type) {
      const std::scoped_lock lock(mutex_);
      return skip_(prefix + std::string(path), type);
    };
    return files_.List(folder, skip, counters_);
  }

  FileSystem& files_;
  const std::string& root_;
  const size_t root_bytes_;
  const PartitionMatcher& partitions_;
  const std::span<const std::string> kept_;
  const FileSystem::ListFilter& skip_;
  IoCounters& counters_;
  /// The children of the folders on that line.
  std::map<std::string, std::vector<FileInfo>> sounded_;
  std::mutex mutex_;  // guards the rest, and calls of `skip_`
  std::vector<std::string> next_level_;
  PartitionListing found_;
};

}  // namespace

arrow::Result<PartitionListing> ListPartitions(FileSystem& files, const std::string& folder,
                                               const std::vector<FileInfo>* children,
                                               const FileSetOptions& options,
                                               const FileSystem::ListFilter& skip,
                                               IoCounters& counters) {
  return PartitionWalk(files, folder, options, skip, counters).Run(children);
}

}  // namespace hayfork
