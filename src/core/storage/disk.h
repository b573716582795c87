// The interface to the files of a database folder, which are appended to, renamed and synced. Tests
// substitute a disk that fails, fills up, and loses what was not synced.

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
  /// Writes all of `bytes`. After a failure, any part of them may have been written.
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

/// A local disk. Any thread may use it. Every error names its path, and IsNotFound holds for the
/// error about a missing path.
class Disk {
 public:
  enum class Mode : uint8_t {
    kRead,
    kUpdate,
    kCreate,  ///< Like kUpdate, but it creates the file or empties it.
  };

  enum class LockMode : uint8_t { kShared, kExclusive };

  struct Entry {
    std::string name;
    bool is_folder = false;
    int64_t size = 0;
  };

  virtual ~Disk() = default;

  virtual arrow::Result<std::shared_ptr<DiskFile>> Open(const std::string& path, Mode mode) = 0;
  /// Lists the files and folders directly in `folder`, in no order.
  virtual arrow::Result<std::vector<Entry>> List(const std::string& folder) = 0;

  // The next three changes, like a file's creation, are durable only after SyncFolder of the
  // parent.

  /// Renames a file within one folder, replacing any file at `to`.
  virtual arrow::Status Rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file or an empty folder, if it exists.
  virtual arrow::Status Remove(const std::string& path) = 0;
  /// Makes a folder, unless it exists.
  virtual arrow::Status MakeFolder(const std::string& path) = 0;
  virtual arrow::Status SyncFolder(const std::string& folder) = 0;

  /// Takes all permissions on a file or a folder away from everyone but its owner.
  virtual arrow::Status MakePrivate(const std::string& path) = 0;
  /// Whether users other than the owner and the group may enter a folder.
  virtual arrow::Result<bool> IsPublic(const std::string& folder) = 0;
  /// Gives `to` the mode, the group and, for root, the owner of `from`.
  virtual arrow::Status CopyPermissions(const std::string& from, const std::string& to) = 0;

  /// Locks an existing file or folder, against this process as well as others. It does not wait,
  /// and returns null if the lock is taken.
  virtual arrow::Result<std::unique_ptr<DiskLock>> TryLock(const std::string& path,
                                                           LockMode mode) = 0;
};

/// Returns the local disk, on which the umask alone decides who may read a new file.
std::shared_ptr<Disk> LocalDisk();

/// Returns the local disk for a database folder. A new file or folder takes the group of its
/// parent, and is no more open than that parent or than the file that it will replace. Turn `syncs`
/// off for files that nobody wants after a crash.
std::shared_ptr<Disk> LocalDatabaseDisk(bool syncs = true);

/// A file whose name ends in this is still being written, or was never finished.
inline constexpr std::string_view kUnfinishedSuffix = ".new";

arrow::Result<std::string> ReadDiskFile(Disk& disk, const std::string& path);

/// Replaces the file at `path` atomically and durably, and returns the new one open for update.
/// After a failure either the old or the new file is there, and a crash may then leave either.
arrow::Result<std::shared_ptr<DiskFile>> ReplaceDiskFile(Disk& disk, const std::string& path,
                                                         std::string_view bytes);

/// Copies a file. The copy's bytes are durable on return, but its name is not.
arrow::Status CopyDiskFile(Disk& disk, const std::string& from, const std::string& to);

/// Makes a folder and any missing parents, durably.
arrow::Status MakeDiskFolders(Disk& disk, const std::string& folder);

/// Removes a folder and everything in it.
arrow::Status RemoveDiskFolder(Disk& disk, const std::string& folder);

std::string FolderAbove(const std::string& path);

}  // namespace hayfork
