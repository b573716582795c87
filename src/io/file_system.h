// The one way to files. Every access is counted, and tests can put their own storage behind it.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

namespace hayfork {

/// The work asked of storage. Threads may share one.
struct IoCounters {
  std::atomic<int64_t> bytes_read = 0;
  /// Each Stat, Open, read, and listed folder counts as one.
  std::atomic<int64_t> requests = 0;
};

struct FileInfo {
  enum Type : uint8_t { kMissing, kFile, kFolder };

  std::string path;
  Type type = kMissing;
  int64_t size = 0;
  /// Changes whenever the file's content does. Good only for comparing with another identity.
  std::string identity;
};

/// An open file. Any number of threads may call ReadAt at once.
class InputFile : public arrow::io::RandomAccessFile {
 public:
  /// The file that was opened, which is not always the one that an earlier listing saw.
  virtual const FileInfo& info() const = 0;
};

/// A place that holds files. Any thread may use one, and every error names its path.
///
/// Counters go with each call, so that statements that share the storage count their own work.
class FileSystem {
 public:
  /// Given the name of a file or folder, says whether a listing should leave it out.
  using NameFilter = bool (*)(std::string_view name);

  virtual ~FileSystem() = default;

  /// A path with nothing at it is kMissing, not an error.
  virtual arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) = 0;

  /// The files at any depth under `folder`, in no order. Their paths start with `folder`.
  /// `skip` may be null.
  virtual arrow::Result<std::vector<FileInfo>> List(const std::string& folder, NameFilter skip,
                                                    IoCounters& counters) = 0;

  /// `counters` must outlive the file.
  virtual arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                         IoCounters& counters) = 0;
};

/// This machine's files. Symbolic links are followed.
FileSystem& LocalFileSystem();

/// The whole of a small file.
arrow::Result<std::string> ReadWholeFile(FileSystem& files, const std::string& path,
                                         IoCounters& counters);

}  // namespace hayfork
