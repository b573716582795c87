#pragma once

#include <atomic>
#include <charconv>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "core/storage/disk.h"

namespace hayfork {

/// The disk and the policies that all tables of one database folder share.
struct DatabaseDisk {
  std::shared_ptr<Disk> disk;
  /// If true, nothing in the folder may be changed. Another process may be writing to it.
  bool read_only = false;
  /// Returns false while a process that opened the folder read-only may still need files that the
  /// writer is done with. Those files are then left for a later sweep.
  std::function<bool()> may_remove = [] { return true; };
  /// Reports damage that was worked around outside any statement.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

/// The folder that holds one durable table: its definition, rows and indexes. All versions of the
/// table share this object. A store must close its files before it drops its last reference.
class TableHome {
 public:
  TableHome(DatabaseDisk database, std::string folder)
      : database_(std::move(database)), folder_(std::move(folder)) {}
  ~TableHome() {
    // Whatever stays behind is removed when the database is next opened.
    if (discarded_ && database_.may_remove()) std::ignore = RemoveDiskFolder(disk(), folder_);
  }
  TableHome(const TableHome&) = delete;
  TableHome& operator=(const TableHome&) = delete;

  const DatabaseDisk& database() const { return database_; }
  Disk& disk() const { return *database_.disk; }
  const std::string& folder() const { return folder_; }
  std::string PathOf(std::string_view name) const { return folder_ + "/" + std::string(name); }

  /// Says whether to remove the folder along with the table's last version, because the catalog
  /// does not name it.
  void SetDiscarded(bool discarded) { discarded_ = discarded; }

 private:
  const DatabaseDisk database_;
  const std::string folder_;
  std::atomic<bool> discarded_ = false;
};

/// Returns the number that names the folder of a table or of a generation, or 0 for any other name.
inline int64_t FolderNumber(std::string_view name) {
  int64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number > 0 && std::to_string(number) == name ? number : 0;
}

}  // namespace hayfork
