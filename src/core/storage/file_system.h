// The one way to files. Every access is counted, and tests can put their own storage behind it.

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

/// The work asked of storage. Threads may share one.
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
  /// Since 1970, by the storage's clock.
  int64_t modified_ns = 0;
  /// A digest of what a listing reveals: size, both times and inode; on S3, path, size and second.
  /// Up to 15 bytes, not text, and the same in every release.
  std::string identity;
  /// Set only on an opened file: the identity, or on S3 the ETag.
  std::string version;
};

/// The file is gone, or is not the one that was listed or opened. Listing again will help.
bool IsChangedFile(const arrow::Status& status);
/// There is no such folder to list, or no such file to open by its path.
bool IsNotFound(const arrow::Status& status);
bool IsAccessDenied(const arrow::Status& status);

/// Errors for which the tests above hold. `At` keeps them so.
arrow::Status ChangedFile(std::string_view path);
arrow::Status NotFound(std::string message);
arrow::Status AccessDenied(std::string message);

/// An open file, for any number of threads and statements. A range that is not wholly inside the
/// file is an error, and a read that finds the file rewritten fails with IsChangedFile.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// On S3, a file opened from a listing learns its `version` with its first read.
  virtual const FileInfo& info() const = 0;

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(arrow::io::ReadRange range,
                                                     IoCounters& counters);

  /// A buffer for each range, in one round trip. Ranges may overlap, be empty and come in any
  /// order. Nearby ones are fetched together, so a buffer may be an unaligned slice that keeps a
  /// larger one alive.
  arrow::Result<std::vector<std::shared_ptr<arrow::Buffer>>> ReadRanges(
      std::span<const arrow::io::ReadRange> ranges, IoCounters& counters);

  /// Fails with IsChangedFile unless all that was read so far came from this version. Local reads
  /// prove that themselves. On S3 the check travels beside each read, and can miss an upload that
  /// lands between the two: a reader that has no checksums calls this, a round trip, at its end.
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

/// For Arrow's readers. `counters` must outlive the result.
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

/// A place that holds files. Any thread may use one, and every error names its path. Its files may
/// outlive it.
///
/// Counters go with each call, so that statements that share the storage count their own work.
class FileSystem {
 public:
  /// Says whether a listing should leave out a file, or a folder and all that is in it, given its
  /// path from the listed folder. Called on the listing's thread, perhaps repeatedly for a folder.
  using ListFilter = std::function<bool(std::string_view relative_path, FileInfo::Type type)>;

  virtual ~FileSystem() = default;

  /// Whether a request takes milliseconds, so that it pays to send many at once.
  virtual bool is_remote() const = 0;

  /// A path with nothing at it is kMissing, not an error. On S3, a file takes one round trip and
  /// anything else three.
  virtual arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) = 0;

  /// The files at any depth under `folder`, in no order. Their paths start with `folder`.
  /// `skip` may be null. Fails with IsNotFound if there is no such folder.
  virtual arrow::Result<std::vector<FileInfo>> List(const std::string& folder,
                                                    const ListFilter& skip,
                                                    IoCounters& counters) = 0;

  /// Likewise, the files and folders directly in `folder`.
  virtual arrow::Result<std::vector<FileInfo>> ListChildren(const std::string& folder,
                                                            IoCounters& counters) = 0;

  /// Whatever is at `path` now. On S3 this takes a round trip.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                         IoCounters& counters) = 0;

  /// The file with `listed`'s identity, and its `version` too if that is set. If it is gone or is
  /// another, either this or the first read fails with IsChangedFile. Takes no round trip.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const FileInfo& listed,
                                                         IoCounters& counters) = 0;

  /// A file that is never rewritten: nothing is checked or requested, and only `listed`'s path and
  /// size matter. If it is gone, either this or a read fails with IsChangedFile.
  virtual arrow::Result<std::shared_ptr<InputFile>> OpenImmutable(const FileInfo& listed,
                                                                  IoCounters& counters) = 0;

  /// Makes the folders above `path` as well. `counters` must outlive the file.
  virtual arrow::Result<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                            IoCounters& counters) = 0;

  /// Removes a file, if it is there.
  virtual arrow::Status Remove(const std::string& path, IoCounters& counters) = 0;
};

/// This machine's files. Symbolic links are followed.
FileSystem& LocalFileSystem();

/// Runs `task(0)` to `task(count - 1)`, which mostly wait on `files`: many at once if it is remote,
/// else in order on the caller's thread. Calls may nest. No task starts after one has failed; the
/// error returned is that of the lowest number.
arrow::Status ForEachConcurrently(FileSystem& files, int64_t count,
                                  const std::function<arrow::Status(int64_t)>& task);

}  // namespace hayfork
