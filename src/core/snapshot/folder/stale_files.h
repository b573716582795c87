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

/// Remembers the files that turned out not to be what their listing promised. Usually the next
/// listing shows the change, but an object store may hide two uploads of one size within a second.
/// So a stale file is read without the cache and its indexes. Any thread may use this.
class StaleFiles {
 public:
  struct Mark {
    /// The value of count() just after this mark was made.
    uint64_t number = 0;
    /// Whether the file's indexes have been checked against its content since.
    bool reverified = false;
  };

  void Add(const FileInfo& file) {
    const std::scoped_lock lock(mutex_);
    // A file that is forgotten here is marked again by the next read that fails.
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

  /// Returns how often a file has been marked stale or reverified. A statement that fails while
  /// this grows is worth running again.
  uint64_t count() const { return count_; }

 private:
  static constexpr size_t kMostFiles = 65536;

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Mark> files_;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace hayfork
