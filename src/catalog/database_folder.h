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
  /// Of `database`, only `may_remove` is not given. Unless read-only, makes the folder if there is
  /// none. A folder that is refused is left as it was.
  static arrow::Result<std::unique_ptr<DatabaseFolder>> Open(DatabaseDisk database,
                                                             const std::string& path);

  /// One that is removed with the last of its tables.
  static arrow::Result<std::unique_ptr<DatabaseFolder>> OpenTemporary(DatabaseDisk database);

  bool read_only() const { return database_.read_only; }

  /// Opens the tables, all as of one moment. One that fails to open is `unreadable`, and stops no
  /// other. Call it once.
  CatalogSnapshot Load(const ReadContext& context);

  /// Waits while a read-only opener is loading the tables. A statement calls this after it has
  /// pinned its snapshot and before it writes, so no opener sees it without those that came before.
  arrow::Status AwaitOpeners(const std::function<bool()>& cancelled) const;

  /// A new empty folder, which goes again unless Record hears of its table.
  arrow::Result<std::shared_ptr<TableHome>> NewHome();

  /// Durably notes what a name stands for from now on, unless that is noted already: a durable
  /// table or a view, or for any other entry, and for null, nothing.
  arrow::Status Record(const TableName& name, const std::shared_ptr<const CatalogEntry>& entry);

  /// Before a write to one of the tables. After a failed Record the file on disk may name others,
  /// and the write would be lost with them, so this puts it right first.
  arrow::Status PrepareToWrite();

  /// Makes `target` a database folder with the durable tables and the views of `catalog`, which
  /// Load gave, and with this folder's permissions. It is none until the copy is whole.
  arrow::Status CopyTo(const std::string& target, const CatalogSnapshot& catalog,
                       const WriteContext& context) const;

 private:
  DatabaseFolder(DatabaseDisk database, std::string path)
      : database_(std::move(database)), path_(std::move(path)) {}

  arrow::Status OpenToRead();
  arrow::Status OpenToWrite();
  /// Writes the first catalog, and keeps the new database from other users.
  arrow::Status Create();
  /// Nothing if the folder holds no database.
  arrow::Result<std::optional<CatalogFile>> ReadCatalog() const;
  arrow::Status Save(const CatalogFile& file);
  arrow::Status CheckWritable() const;
  /// Removes the homes that the catalog does not name.
  arrow::Status Sweep();

  DatabaseDisk database_;
  const std::string path_;
  std::unique_ptr<DiskLock> lock_;
  /// A read-only opener holds this until it has loaded the tables.
  std::unique_ptr<DiskLock> opening_lock_;
  mutable std::mutex opening_mutex_;

  mutable std::mutex mutex_;  // guards the rest
  CatalogFile file_;
  /// The file on disk may differ from `file_`.
  std::atomic<bool> unsure_ = false;
};

}  // namespace hayfork
