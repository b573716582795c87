#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "core/storage/file_system.h"

namespace hayfork {

/// Files that turned out not to be what their listing promised. Usually the next listing shows
/// why. Where it does not, as on S3 after two uploads of one size within a second, this keeps
/// caches and indexes from speaking for the file. Any thread may use it.
class StaleFiles {
 public:
  struct Mark {
    /// What count() became.
    uint64_t number = 0;
    /// Its indexes have been checked against its content since.
    bool reverified = false;
  };

  void Add(const FileInfo& file) {
    const std::scoped_lock lock(mutex_);
    // One that is forgotten is caught again.
    if (files_.size() >= kMostFiles) files_.clear();
    files_[{file.path, file.identity}] = {++count_};
  }

  void MarkReverified(const FileInfo& file) {
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find({file.path, file.identity});
    if (found != files_.end() && !found->second.reverified) found->second = {++count_, true};
  }

  std::optional<Mark> Find(const FileInfo& file) const {
    if (count_ == 0) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find({file.path, file.identity});
    return found == files_.end() ? std::nullopt : std::optional(found->second);
  }

  /// How often a file has been caught or mended. A statement that fails while this grows is worth a
  /// rerun.
  uint64_t count() const { return count_; }

 private:
  static constexpr size_t kMostFiles = 65536;

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Mark> files_;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace hayfork
