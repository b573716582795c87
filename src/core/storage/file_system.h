// The interface to the files of tables and indexes, on a local disk or in an object store. Every
// access is counted, and tests can substitute their own storage.

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

namespace hayfork {

/// Counts the work asked of storage. Threads may share one.
struct IoCounters {
  std::atomic<int64_t> bytes_read = 0;
  /// Each examined or opened path, listed folder or page of keys, joined range, committed file and
  /// removal counts as one.
  std::atomic<int64_t> requests = 0;
};

struct FileInfo {
  enum Type : uint8_t { kMissing, kFile, kFolder };

  std::string path;
  Type type = kMissing;
  int64_t size = 0;
  /// The time of the last change since 1970, by the storage's clock.
  int64_t modified_ns = 0;
  /// A digest of what a listing reveals: size, both times and inode, or for a remote object its
  /// path, size, second and ETag. It is up to 15 bytes of binary, and the same in every release.
  std::string identity;
  /// A remote object's ETag, if known. For a local file it is the identity, and is set on opening.
  std::string version;
  /// Whether a listing came to it through a symbolic link under the listed folder.
  bool is_linked = false;
};

/// Whether the error says that a file is gone, or is not the one that was listed or opened. Listing
/// again will then help.
bool IsChangedFile(const arrow::Status& status);
/// Whether the error says that there is no such folder to list, or no such file to open by path.
bool IsNotFound(const arrow::Status& status);
bool IsAccessDenied(const arrow::Status& status);

/// These make the errors for which the tests above hold. `At` preserves their kind.
arrow::Status ChangedFile(std::string_view path);
arrow::Status NotFound(std::string message);
arrow::Status AccessDenied(std::string message);

/// An open file, for any number of threads and statements. A range that is not wholly inside the
/// file is an error, and a read that finds the file rewritten fails with IsChangedFile.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// Describes the file. If a remote listing had no ETag, the first read fills in `version`.
  virtual const FileInfo& info() const = 0;

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(arrow::io::ReadRange range,
                                                     IoCounters& counters);

  /// Reads a buffer for each range, in one round trip. Ranges may overlap, be empty and come in any
  /// order. Nearby ones are fetched together, so a buffer may be an unaligned view that keeps a
  /// larger one alive.
  arrow::Result<std::vector<std::shared_ptr<arrow::Buffer>>> ReadRanges(
      std::span<const arrow::io::ReadRange> ranges, IoCounters& counters);

  /// Fails with IsChangedFile unless all that was read so far came from this version. Local reads
  /// prove that themselves. A remote check is sent alongside each read, and can miss an upload that
  /// lands between the two. So a reader without checksums calls this at its end, for one round
  /// trip.
  virtual arrow::Status CheckUnchanged(IoCounters& counters) = 0;

 protected:
  explicit InputFile(bool remote) : remote_(remote) {}

  /// Fills `buffers` with `ranges`, each of which is inside the file, not empty, and one request.
  virtual arrow::Status Fetch(std::span<const arrow::io::ReadRange> ranges,
                              std::span<std::shared_ptr<arrow::Buffer>> buffers,
                              IoCounters& counters) = 0;

 private:
  const bool remote_;
};

/// Wraps a file for Arrow's readers. `counters` must outlive the result.
std::shared_ptr<arrow::io::RandomAccessFile> AsArrowFile(std::shared_ptr<InputFile> file,
                                                         IoCounters& counters);

/// A file being written, by one thread. Nothing appears under its name before Commit, and dropping
/// it uncommitted leaves no file behind. After an error it can only be dropped.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual arrow::Status Write(std::string_view bytes) = 0;

  /// Makes the whole file durable and visible, in place of any other of that name.
  virtual arrow::Status Commit() = 0;
};

/// A local disk or an object store. Any thread may use one, and every error names its path. The
/// files that it opens may outlive it.
///
/// Each call takes counters, so that statements that share the storage count their own work.
class FileSystem {
 public:
  /// Says whether a listing should leave out a file, or a folder and all that is in it, given its
  /// path from the listed folder. Called on the listing's thread, perhaps repeatedly for a folder.
  using ListFilter = std::function<bool(std::string_view relative_path, FileInfo::Type type)>;

  virtual ~FileSystem() = default;

  /// Whether a request takes milliseconds, so that it pays to send many at once.
  virtual bool is_remote() const = 0;

  /// Describes `path`. If nothing is there the result is kMissing, not an error. In an object
  /// store, a file takes one round trip and anything else up to three.
  virtual arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) = 0;

  /// Lists the files at any depth under `folder`, in no order. Their paths start with `folder`.
  /// `skip` may be null. Fails with IsNotFound if there is no such folder.
  virtual arrow::Result<std::vector<FileInfo>> List(const std::string& folder,
                                                    const ListFilter& skip,
                                                    IoCounters& counters) = 0;

  /// Lists the files and folders directly in `folder`, on the same terms as List. Unlike List, it
  /// gives a link even if it also gives the link's target.
  virtual arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                            IoCounters& counters) = 0;

  /// Opens the file that is at `path` now. In an object store this takes a round trip.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                         IoCounters& counters) = 0;

  /// Opens the file with `listed`'s identity, and with its `version` if that is set, without a
  /// round trip. If the file is gone or has changed, this or the first read fails with
  /// IsChangedFile.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                         IoCounters& counters) = 0;

  /// Opens a file that is never rewritten, without any check or request. Only `listed`'s path and
  /// size matter. If the file is gone, this or a read fails with IsChangedFile.
  virtual arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                                  IoCounters& counters) = 0;

  /// Starts a new file, and makes the folders above it. `counters` must outlive the file.
  virtual arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                            IoCounters& counters) = 0;

  /// Removes a file, if it is there.
  virtual arrow::Status Remove(const std::string& path, IoCounters& counters) = 0;
};

/// Returns the local file system, which follows symbolic links.
FileSystem& LocalFileSystem();

/// Runs `task(0)` to `task(count - 1)`, which mostly wait on `files`. Many run at once if it is
/// remote; otherwise they run in order on the caller's thread. Calls may nest. No task starts after
/// one has failed, and the error returned is that of the lowest-numbered task.
arrow::Status ForEachConcurrently(FileSystem& files, int64_t count,
                                  const std::function<arrow::Status(int64_t)>& task);

}  // namespace hayfork
