#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <arrow/result.h>

#include "catalog/catalog_file.h"
#include "stores/durable_table.h"

namespace hayfork {

/// An open database folder: its lock, its catalog file, and a home for each table. Any thread may
/// use it.
class DatabaseFolder {
 public:
  /// Opens a database folder, and creates it if it is missing and not opened read-only. It sets
  /// `database.may_remove` itself. If it refuses a folder, it leaves the folder as it was.
  static arrow::Result<std::unique_ptr<DatabaseFolder>> Open(DatabaseDisk database,
                                                             const std::string& path);

  /// Makes a temporary folder, which is removed along with the last of its tables.
  static arrow::Result<std::unique_ptr<DatabaseFolder>> OpenTemporary();

  bool read_only() const { return database_.read_only; }

  /// Opens the tables, all as of one moment. A table that fails to open is listed as `unreadable`,
  /// and does not stop the others. Call this once.
  CatalogSnapshot Load(const ReadContext& context);

  /// Waits while another process that opened the folder read-only is loading the tables. A
  /// statement calls this after it has pinned its snapshot and before it writes, so such a process
  /// never sees the statement without those that came before it.
  arrow::Status AwaitOpeners(const std::function<bool()>& cancelled) const;

  /// Makes an empty folder for a table. It is removed again unless the table is passed to Record.
  arrow::Result<std::shared_ptr<TableHome>> NewHome();

  /// Records durably what a name stands for from now on, unless the catalog file says so already.
  /// Only durable tables and lasting views are kept. Any other entry, or null, removes the name.
  arrow::Status Record(const TableName& name, const std::shared_ptr<const CatalogEntry>& entry);

  /// Call this before writing to a table. After a failed Record, the catalog file on disk may name
  /// other tables, and the write would be lost. In that case this writes the file again.
  arrow::Status PrepareToWrite();

  /// Copies the durable tables and the views of `catalog`, which Load returned, into a new database
  /// folder with this one's permissions. `target` is not a database until the copy is complete.
  arrow::Status CopyTo(const std::string& target, const CatalogSnapshot& catalog,
                       const WriteContext& context) const;

 private:
  DatabaseFolder(DatabaseDisk database, std::string path)
      : database_(std::move(database)), path_(std::move(path)) {}

  arrow::Status OpenToRead();
  arrow::Status OpenToWrite();
  /// Writes the first catalog, and keeps the new database from other users.
  arrow::Status Create();
  /// Reads the catalog file. Returns nothing if the folder holds no database.
  arrow::Result<std::optional<CatalogFile>> ReadCatalog() const;
  arrow::Status Save(const CatalogFile& file);
  arrow::Status CheckWritable() const;
  /// Removes the homes that the catalog does not name.
  arrow::Status Sweep();

  DatabaseDisk database_;
  const std::string path_;
  std::unique_ptr<DiskLock> lock_;
  /// A process that opens the folder read-only holds this lock until it has loaded the tables.
  std::unique_ptr<DiskLock> opening_lock_;
  mutable std::mutex opening_mutex_;

  mutable std::mutex mutex_;  // guards the rest
  CatalogFile file_;
  /// Whether the catalog file on disk may differ from `file_`.
  std::atomic<bool> unsure_ = false;
};

}  // namespace hayfork
