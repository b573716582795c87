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

/// The names of one database. Any thread may use it, and a reader never waits for a writer.
class Catalog {
 public:
  using EntryPtr = std::shared_ptr<const CatalogEntry>;
  /// The entry that a name shall have from now on; null for none.
  using Writer =
      std::function<arrow::Result<EntryPtr>(const std::shared_ptr<const CatalogSnapshot>&)>;

  Catalog();
  /// Closes the durable tables.
  ~Catalog();

  /// Takes its tables and views from a database folder, and keeps them there. Before any other use.
  arrow::Status OpenFolder(DatabaseDisk database, const std::string& path,
                           const ReadContext& context);
  /// Null if none was opened.
  const DatabaseFolder* folder() const { return is_kept_ ? folder_.get() : nullptr; }

  /// For a new durable table: in the database folder, or else in a temporary one.
  arrow::Result<std::shared_ptr<TableHome>> NewHome();

  std::shared_ptr<const CatalogSnapshot> Pin() const;

  /// Runs `write` on the newest snapshot and commits its result, unless it fails. Writers of one
  /// name take turns, each from its first read to its commit, so that no update is lost. One that
  /// waits for its turn gives up once `cancelled` is true.
  ///
  /// A write to a durable table waits for the disk after its turn, and readers see it only then.
  /// If the disk fails it, the write is taken back before this returns, or else the error says so.
  arrow::Status Write(const TableName& name, const std::function<bool()>& cancelled,
                      const Writer& write);

 private:
  class Turn;

  arrow::Status TryToWrite(const TableName& name, const std::function<bool()>& cancelled,
                           const Writer& write);
  /// Removes from a table's folder whatever a write that failed has left there.
  arrow::Status DiscardFailedWrites(const TableName& name, const std::function<bool()>& cancelled);

  /// What readers see, but with the newest version of this one table.
  std::shared_ptr<const CatalogSnapshot> PinForWriter(const std::string& key);
  /// For a name that comes to stand for another table or view, or for none.
  arrow::Status Rebind(const TableName& name, const CatalogEntry* before, EntryPtr entry);
  arrow::Status PublishOnceDurable(const std::string& key, const EntryPtr& entry);
  /// With `commit_mutex_`. Returns the snapshot before, to be freed outside the lock.
  std::shared_ptr<const CatalogSnapshot> Publish(const std::string& key, EntryPtr entry);

  std::mutex folder_mutex_;  // guards the making of a temporary folder_
  std::unique_ptr<DatabaseFolder> folder_;
  bool is_kept_ = false;

  std::mutex commit_mutex_;  // guards the next two, and orders commits
  /// The keys of the names whose turn is taken.
  std::set<std::string> writing_;
  /// By key, the versions that wait for the disk, the oldest first.
  std::map<std::string, std::vector<EntryPtr>> unsynced_;
  std::condition_variable turn_ended_;
  mutable std::mutex pin_mutex_;  // held only to copy or swap current_
  std::shared_ptr<const CatalogSnapshot> current_ = std::make_shared<CatalogSnapshot>();
};

}  // namespace hayfork
