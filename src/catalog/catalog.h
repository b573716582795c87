#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "catalog/catalog_entry.h"
#include "stores/table_home.h"

namespace hayfork {

class DatabaseFolder;

/// Maps the names of one database to its tables and views. Any thread may use it, and a reader
/// never waits for a writer.
class Catalog {
 public:
  using EntryPtr = std::shared_ptr<const CatalogEntry>;
  /// Given the newest snapshot, returns the entry that a name shall have from now on, or null to
  /// drop the name.
  using Writer =
      std::function<arrow::Result<EntryPtr>(const std::shared_ptr<const CatalogSnapshot>&)>;

  Catalog();
  /// Closes the durable tables.
  ~Catalog();

  /// Loads the tables and views of a database folder, and keeps them there from now on. Call this
  /// before any other method.
  arrow::Status OpenFolder(DatabaseDisk database, const std::string& path,
                           const ReadContext& context);
  /// Returns the database folder, or null if none was opened.
  const DatabaseFolder* folder() const { return is_kept_ ? folder_.get() : nullptr; }

  /// Makes the folder for a new durable table, in the database folder or else in a temporary one.
  arrow::Result<std::shared_ptr<TableHome>> NewHome();

  /// Returns the current snapshot of the catalog.
  std::shared_ptr<const CatalogSnapshot> Pin() const;

  /// Runs `write` on the newest snapshot, and commits its result unless it fails. Each name has a
  /// write lock, which a writer holds from its first read to its commit, so that no update is lost.
  /// A writer that waits for the lock gives up once `cancelled` returns true.
  ///
  /// A write to a durable table waits for the disk after it has released the lock, and readers see
  /// it only then. If the disk fails, the write is undone before this returns, or else the error
  /// says that it could not be.
  arrow::Status Write(const TableName& name, const std::function<bool()>& cancelled,
                      const Writer& write);

 private:
  struct Unlocker {
    void operator()(const std::string* key) const;
    Catalog* catalog;
  };
  using WriteLock = std::unique_ptr<const std::string, Unlocker>;

  /// Waits for a name's write lock, which `key` must outlive. Returns null if it is cancelled.
  WriteLock Lock(const std::string& key, const std::function<bool()>& cancelled);
  arrow::Status TryToWrite(const TableName& name, const std::function<bool()>& cancelled,
                           const Writer& write);
  /// Removes from a table's folder whatever a write that failed has left there.
  arrow::Status DiscardFailedWrites(const TableName& name, const std::function<bool()>& cancelled);

  /// Returns the snapshot that readers see, but with the newest version of this one table, even if
  /// that is not synced yet.
  std::shared_ptr<const CatalogSnapshot> PinForWriter(const std::string& key);
  /// Commits a write that makes a name stand for another table or view, or for nothing.
  arrow::Status Rebind(const TableName& name, const CatalogEntry* before, EntryPtr entry);
  arrow::Status PublishOnceDurable(const std::string& key, const EntryPtr& entry);
  /// Shows `entry` to readers. The caller holds `commit_mutex_`, and should free the returned
  /// previous snapshot after releasing it.
  std::shared_ptr<const CatalogSnapshot> Publish(const std::string& key, EntryPtr entry);

  std::mutex folder_mutex_;  // guards the making of a temporary folder_
  std::unique_ptr<DatabaseFolder> folder_;
  bool is_kept_ = false;

  std::mutex commit_mutex_;  // guards the next two, and orders commits
  /// The keys of the names whose write lock is held.
  std::set<std::string> writing_;
  /// For each key, the versions that are waiting for a sync, the oldest first.
  std::map<std::string, std::vector<EntryPtr>> unsynced_;
  std::condition_variable write_lock_released_;
  mutable std::mutex pin_mutex_;  // held only to copy or swap current_
  std::shared_ptr<const CatalogSnapshot> current_ = std::make_shared<CatalogSnapshot>();
};

}  // namespace hayfork
