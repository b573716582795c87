#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/storage/disk.h"

namespace hayfork {

/// What the tables of one database folder share.
struct DatabaseDisk {
  std::shared_ptr<Disk> disk;
  /// Nothing in the folder may be changed. Another process may be writing to it.
  bool read_only = false;
  /// False while a read-only opener may still want files that the writer is done with. Those are
  /// then left for a later sweep.
  std::function<bool()> may_remove = [] { return true; };
  /// For damage that was worked around, outside a statement.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

/// The folder of one durable table, which has all of it: definition, rows and indexes. The table's
/// versions share this. A store must close its files before it lets go.
class TableHome {
 public:
  TableHome(DatabaseDisk database, std::string folder)
      : database_(std::move(database)), folder_(std::move(folder)) {}
  ~TableHome();
  TableHome(const TableHome&) = delete;
  TableHome& operator=(const TableHome&) = delete;

  const DatabaseDisk& database() const { return database_; }
  Disk& disk() const { return *database_.disk; }
  const std::string& folder() const { return folder_; }
  std::string PathOf(std::string_view name) const { return folder_ + "/" + std::string(name); }

  /// Whether the folder goes with the last version, because the catalog does not name it.
  void SetDiscarded(bool discarded) { discarded_ = discarded; }

 private:
  const DatabaseDisk database_;
  const std::string folder_;
  std::atomic<bool> discarded_ = false;
};

}  // namespace hayfork
