// The way to the files of a database folder, which are appended to, renamed and synced. Tests put a
// disk behind it that fails, fills up, and loses what was not synced.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// An open file. Any thread may use one, and it stays readable after its name is removed.
class DiskFile {
 public:
  virtual ~DiskFile() = default;

  virtual arrow::Result<int64_t> Size() = 0;
  /// Returns how many bytes it read, which is fewer only at the file's end.
  virtual arrow::Result<int64_t> ReadAt(int64_t offset, std::span<char> bytes) = 0;
  /// After a failure, any part of the bytes may have been written.
  virtual arrow::Status WriteAt(int64_t offset, std::string_view bytes) = 0;
  virtual arrow::Status Truncate(int64_t size) = 0;
  /// Makes the bytes and the size durable, but not the name. After a failure, nothing that was
  /// written since the last success can be counted on, even if a later call succeeds.
  virtual arrow::Status Sync() = 0;
};

/// Holds a lock for as long as it lives.
class DiskLock {
 public:
  virtual ~DiskLock() = default;
};

/// Any thread may use one. Every error names its path, and IsNotFound for one that is missing.
class Disk {
 public:
  enum class Mode : uint8_t {
    kRead,
    kUpdate,
    kCreate,  ///< as kUpdate, of a file that is made, or else emptied
  };

  enum class LockMode : uint8_t { kShared, kExclusive };

  struct Entry {
    std::string name;
    bool is_folder = false;
    int64_t size = 0;
  };

  virtual ~Disk() = default;

  virtual arrow::Result<std::shared_ptr<DiskFile>> Open(const std::string& path, Mode mode) = 0;
  /// What lies directly in `folder`, in no order.
  virtual arrow::Result<std::vector<Entry>> List(const std::string& folder) = 0;

  // These, and a file's creation, are durable only after SyncFolder of the folder above.

  /// Within one folder, and in place of any file at `to`.
  virtual arrow::Status Rename(const std::string& from, const std::string& to) = 0;
  /// A file or an empty folder, if it is there.
  virtual arrow::Status Remove(const std::string& path) = 0;
  /// Unless it is there.
  virtual arrow::Status MakeFolder(const std::string& path) = 0;
  virtual arrow::Status SyncFolder(const std::string& folder) = 0;

  /// Leaves a file or a folder to its owner alone.
  virtual arrow::Status MakePrivate(const std::string& path) = 0;
  /// Whether users other than the owner and the group may enter a folder.
  virtual arrow::Result<bool> IsPublic(const std::string& folder) = 0;
  /// Gives `to` the mode, the group and, for root, the owner of `from`.
  virtual arrow::Status CopyPermissions(const std::string& from, const std::string& to) = 0;

  /// Locks a file or a folder that exists, against this process as well as others. Does not wait:
  /// null if it is taken.
  virtual arrow::Result<std::unique_ptr<DiskLock>> TryLock(const std::string& path,
                                                           LockMode mode) = 0;
};

/// This machine's disk, on which the umask alone decides who may read a new file.
std::shared_ptr<Disk> LocalDisk();

/// This machine's disk, for a database folder. A new file or folder takes the group of the folder
/// that it is made in, and is no more open than that folder, or than the file that it will replace.
/// Without `syncs`, it is for files that nobody wants after a crash.
std::shared_ptr<Disk> LocalDatabaseDisk(bool syncs = true);

/// A file that has this after its name is still being written, or never was finished.
inline constexpr std::string_view kUnfinishedSuffix = ".new";

arrow::Result<std::string> ReadDiskFile(Disk& disk, const std::string& path);

/// Puts a file at `path` in one step, and durably. After a failure the old one or the new one is
/// there, and after a crash then, either again. Returns the new one, open for update.
arrow::Result<std::shared_ptr<DiskFile>> ReplaceDiskFile(Disk& disk, const std::string& path,
                                                         std::string_view bytes);

/// The copy's bytes are durable, but not its name.
arrow::Status CopyDiskFile(Disk& disk, const std::string& from, const std::string& to);

/// With those above it, and durably.
arrow::Status MakeDiskFolders(Disk& disk, const std::string& folder);

/// With all that is in it.
arrow::Status RemoveDiskFolder(Disk& disk, const std::string& folder);

std::string FolderAbove(const std::string& path);

}  // namespace hayfork
