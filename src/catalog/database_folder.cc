#include "catalog/database_folder.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/storage/file_system.h"
#include "core/storage/path.h"
#include "core/storage/temporary_folder.h"
#include "stores/stores.h"

namespace hayfork {
namespace {

// A writer locks the folder itself. Readers share a lock on the folder of tables, which the writer
// tries before it removes a file. While they load the tables they also share one on an empty
// folder, which the writer tries before each statement.
std::string OpeningPath(const std::string& root) { return root + "/opening"; }
std::string CatalogPath(const std::string& root) { return root + "/catalog"; }
std::string TablesPath(const std::string& root) { return root + "/tables"; }
std::string HomePath(const std::string& root, int64_t number) {
  return fmt::format("{}/{}", TablesPath(root), number);
}

/// Takes a reader's lock, which the writer holds only for an instant. Null if `path` is missing.
arrow::Result<std::unique_ptr<DiskLock>> ShareLock(Disk& disk, const std::string& path) {
  constexpr int kAttempts = 1000;
  for (int i = 0; i < kAttempts; ++i) {
    auto lock = disk.TryLock(path, Disk::LockMode::kShared);
    if (IsNotFound(lock.status())) return nullptr;
    if (!lock.ok() || *lock) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return Invalid("another process keeps it locked");
}

/// Gives all that is in the copy of a table's folder the permissions of its original. A row table's
/// copy has files under new names, which take those of the table's log or folder.
arrow::Status CopyHomePermissions(Disk& disk, const std::string& home, const std::string& original,
                                  const std::string& copy) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, disk.List(copy));
  for (const Disk::Entry& entry : entries) {
    const std::string from = JoinPath(original, entry.name);
    const std::string to = JoinPath(copy, entry.name);
    if (entry.is_folder) ARROW_RETURN_NOT_OK(CopyHomePermissions(disk, home, from, to));
    arrow::Status status = disk.CopyPermissions(from, to);
    if (IsNotFound(status)) {
      status = disk.CopyPermissions(entry.is_folder ? home : JoinPath(home, "log"), to);
    }
    ARROW_RETURN_NOT_OK(status);
  }
  return arrow::Status::OK();
}

arrow::Result<std::string> LocalFolderPath(const std::string& path) {
  if (!SchemeOf(path).empty() && !path.starts_with("file:")) {
    return Invalid("a database folder must lie on this machine, and \"{}\" does not", path);
  }
  return NormalizePath(path);
}

}  // namespace

arrow::Result<std::unique_ptr<DatabaseFolder>> DatabaseFolder::Open(DatabaseDisk database,
                                                                    const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(std::string root, LocalFolderPath(path));
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();
  std::unique_ptr<DatabaseFolder> folder(new DatabaseFolder(std::move(database), std::move(root)));
  ARROW_RETURN_NOT_OK(
      At(fmt::format("cannot open the database \"{}\"", path),
         folder->database_.read_only ? folder->OpenToRead() : folder->OpenToWrite()));
  return folder;
}

arrow::Result<std::unique_ptr<DatabaseFolder>> DatabaseFolder::OpenTemporary() {
  ARROW_ASSIGN_OR_RAISE(const auto path, MakeTemporaryFolder("tables"));
  // Each home owns the disk, and the disk owns the folder, which thus goes with the last home.
  const auto both = std::make_shared<std::pair<std::shared_ptr<const void>, std::shared_ptr<Disk>>>(
      path, LocalDatabaseDisk(/*syncs=*/false));
  return Open({.disk = std::shared_ptr<Disk>(both, both->second.get())}, *path);
}

arrow::Result<std::optional<CatalogFile>> DatabaseFolder::ReadCatalog() const {
  const std::string path = CatalogPath(path_);
  const auto bytes = ReadDiskFile(*database_.disk, path);
  if (IsNotFound(bytes.status())) {
    // The first catalog is written before the folder of tables is made.
    const std::string tables = TablesPath(path_);
    if (IsNotFound(database_.disk->List(tables).status())) return std::nullopt;
    return Invalid("it has \"{}\", but \"{}\" is missing; restore it from a backup", tables, path);
  }
  ARROW_RETURN_NOT_OK(bytes);
  ARROW_ASSIGN_OR_RAISE(CatalogFile file,
                        At(fmt::format("\"{}\"", path), CatalogFile::Decode(*bytes)));
  return file;
}

arrow::Status DatabaseFolder::OpenToRead() {
  ARROW_ASSIGN_OR_RAISE(lock_, ShareLock(*database_.disk, TablesPath(path_)));
  ARROW_ASSIGN_OR_RAISE(opening_lock_, ShareLock(*database_.disk, OpeningPath(path_)));
  ARROW_ASSIGN_OR_RAISE(std::optional<CatalogFile> file, ReadCatalog());
  if (!file) return NotFound("there is no database there");
  // A writer may have put the catalog in place and not have synced its name.
  std::ignore = database_.disk->SyncFolder(path_);
  file_ = *std::move(file);
  database_.may_remove = [] { return false; };
  return arrow::Status::OK();
}

arrow::Status DatabaseFolder::OpenToWrite() {
  Disk& disk = *database_.disk;
  if (const auto entries = disk.List(path_); IsNotFound(entries.status())) {
    if (disk.Open(path_, Disk::Mode::kRead).ok()) return Invalid("it is a file, not a folder");
    ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, path_));
    ARROW_RETURN_NOT_OK(disk.MakePrivate(path_));
  }
  ARROW_ASSIGN_OR_RAISE(lock_, disk.TryLock(path_, Disk::LockMode::kExclusive));
  if (!lock_) {
    return arrow::Status::IOError(
        "it is open for writing already, in this process or another; close it there, or open it "
        "read-only");
  }
  ARROW_ASSIGN_OR_RAISE(std::optional<CatalogFile> file, ReadCatalog());
  const std::string tables = TablesPath(path_);
  if (!file) ARROW_RETURN_NOT_OK(Create());
  ARROW_RETURN_NOT_OK(disk.MakeFolder(OpeningPath(path_)));
  // This also syncs a catalog that a writer put in place just before it was killed.
  ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, tables));
  database_.may_remove = [shared = database_.disk, tables, mutex = std::make_shared<std::mutex>()] {
    const std::scoped_lock one_at_a_time(*mutex);
    const auto lock = shared->TryLock(tables, Disk::LockMode::kExclusive);
    return lock.ok() && *lock != nullptr;
  };
  if (!file) return arrow::Status::OK();
  file_ = *std::move(file);
  return Sweep();
}

arrow::Status DatabaseFolder::Create() {
  Disk& disk = *database_.disk;
  ARROW_RETURN_NOT_OK(disk.SyncFolder(FolderAbove(path_)));
  ARROW_RETURN_NOT_OK(Save(file_));
  ARROW_RETURN_NOT_OK(disk.MakeFolder(TablesPath(path_)));
  // The folder may be the user's own, with other things in it, so its permissions stay as they are.
  ARROW_ASSIGN_OR_RAISE(const bool is_public, disk.IsPublic(path_));
  if (!is_public) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(disk.MakePrivate(CatalogPath(path_)));
  return disk.MakePrivate(TablesPath(path_));
}

arrow::Status DatabaseFolder::Sweep() {
  std::set<int64_t> named;
  for (const auto& [key, table] : file_.tables) named.insert(table.number);
  ARROW_ASSIGN_OR_RAISE(const auto entries, database_.disk->List(TablesPath(path_)));
  for (const Disk::Entry& entry : entries) {
    const int64_t number = FolderNumber(entry.name);
    if (!entry.is_folder || number == 0 || named.contains(number)) continue;
    file_.next_number = std::max(file_.next_number, number + 1);
    if (!database_.may_remove()) continue;
    std::ignore = RemoveDiskFolder(*database_.disk, HomePath(path_, number));
  }
  return arrow::Status::OK();
}

CatalogSnapshot DatabaseFolder::Load(const ReadContext& context) {
  const std::scoped_lock lock(mutex_);
  CatalogSnapshot catalog{.entries = file_.views};
  for (const auto& [key, stored] : file_.tables) {
    auto home = std::make_shared<TableHome>(database_, HomePath(path_, stored.number));
    auto table = At(fmt::format("table \"{}\" cannot be opened", stored.name.ToString()),
                    OpenStoredTable(stored.store, std::move(home), context));
    if (table.ok()) {
      catalog.entries[key] =
          std::make_shared<const CatalogEntry>(CatalogEntry{stored.name, *std::move(table)});
    } else {
      catalog.unreadable[key] = table.status();
    }
  }
  opening_lock_ = nullptr;
  return catalog;
}

arrow::Status DatabaseFolder::AwaitOpeners(const std::function<bool()>& cancelled) const {
  while (!database_.read_only) {
    // Each attempt uses a new descriptor, so without the mutex two writers would block each other.
    std::unique_lock one_at_a_time(opening_mutex_);
    const auto lock = database_.disk->TryLock(OpeningPath(path_), Disk::LockMode::kExclusive);
    if (IsNotFound(lock.status())) break;
    if (!lock.ok() || *lock) return lock.status();
    one_at_a_time.unlock();
    if (cancelled()) return Cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return arrow::Status::OK();
}

arrow::Status DatabaseFolder::CheckWritable() const {
  if (!database_.read_only) return arrow::Status::OK();
  return Invalid("the database \"{}\" is open read-only", path_);
}

arrow::Result<std::shared_ptr<TableHome>> DatabaseFolder::NewHome() {
  ARROW_RETURN_NOT_OK(CheckWritable());
  const std::scoped_lock lock(mutex_);
  auto home = std::make_shared<TableHome>(database_, HomePath(path_, file_.next_number++));
  home->SetDiscarded(true);
  ARROW_RETURN_NOT_OK(MakeDiskFolders(*database_.disk, home->folder()));
  return home;
}

arrow::Status DatabaseFolder::Save(const CatalogFile& file) {
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, file.Encode());
  const auto saved = ReplaceDiskFile(*database_.disk, CatalogPath(path_), bytes);
  unsure_ = !saved.ok();
  return saved.status();
}

arrow::Status DatabaseFolder::PrepareToWrite() {
  ARROW_RETURN_NOT_OK(CheckWritable());
  if (!unsure_) return arrow::Status::OK();
  const std::scoped_lock lock(mutex_);
  return Save(file_);
}

arrow::Status DatabaseFolder::Record(const TableName& name,
                                     const std::shared_ptr<const CatalogEntry>& entry) {
  const std::string key = name.Key();
  const DurableTable* table = entry ? entry->durable() : nullptr;
  const bool is_view = entry && entry->view() != nullptr && entry->lasts();
  const std::scoped_lock lock(mutex_);
  const bool noted = file_.tables.contains(key) || file_.views.contains(key);
  if (!noted && table == nullptr && !is_view) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(CheckWritable());

  CatalogFile next = file_;
  next.tables.erase(key);
  next.views.erase(key);
  if (is_view) next.views[key] = entry;
  if (table != nullptr) {
    next.tables[key] = {entry->name, table->definition()->store,
                        FolderNumber(BaseName(table->home()->folder()))};
    table->home()->SetDiscarded(false);
  }
  if (const arrow::Status status = Save(next); !status.ok()) {
    if (Save(file_).ok() && table != nullptr) table->home()->SetDiscarded(true);
    return status;
  }
  file_ = std::move(next);
  return arrow::Status::OK();
}

arrow::Status DatabaseFolder::CopyTo(const std::string& target, const CatalogSnapshot& catalog,
                                     const WriteContext& context) const {
  if (!catalog.unreadable.empty()) return catalog.unreadable.begin()->second;
  Disk& disk = *database_.disk;
  ARROW_ASSIGN_OR_RAISE(const std::string root, LocalFolderPath(target));
  if (const auto entries = disk.List(root); !IsNotFound(entries.status())) {
    ARROW_RETURN_NOT_OK(entries);
    if (!entries->empty()) return Invalid("\"{}\" is not empty; name a new folder", target);
  }
  if (root.starts_with(TablesPath(path_) + "/")) {
    return Invalid("\"{}\" lies among the database's own tables", target);
  }
  const std::scoped_lock lock(mutex_);
  const auto copy = [&]() -> arrow::Status {
    ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, root));
    ARROW_RETURN_NOT_OK(disk.MakePrivate(root));
    ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, TablesPath(root)));
    for (const auto& [key, stored] : file_.tables) {
      const std::string home = HomePath(root, stored.number);
      ARROW_RETURN_NOT_OK(MakeDiskFolders(disk, home));
      ARROW_RETURN_NOT_OK(At(fmt::format("table \"{}\"", stored.name.ToString()),
                             catalog.entries.at(key)->durable()->CopyTo(home, context)));
      const std::string original = HomePath(path_, stored.number);
      ARROW_RETURN_NOT_OK(CopyHomePermissions(disk, original, original, home));
      ARROW_RETURN_NOT_OK(disk.CopyPermissions(original, home));
    }
    ARROW_ASSIGN_OR_RAISE(const std::string bytes, file_.Encode());
    ARROW_RETURN_NOT_OK(ReplaceDiskFile(disk, CatalogPath(root), bytes));
    ARROW_RETURN_NOT_OK(disk.CopyPermissions(CatalogPath(path_), CatalogPath(root)));
    // A database whose creation was interrupted has no folder of tables.
    const arrow::Status tables = disk.CopyPermissions(TablesPath(path_), TablesPath(root));
    if (!IsNotFound(tables)) ARROW_RETURN_NOT_OK(tables);
    return disk.CopyPermissions(path_, root);
  };
  const arrow::Status status = copy();
  if (!status.ok() && disk.Remove(CatalogPath(root)).ok()) {
    std::ignore = RemoveDiskFolder(disk, TablesPath(root));
  }
  return status;
}

}  // namespace hayfork
