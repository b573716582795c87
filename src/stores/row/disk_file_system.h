// Lets RocksDB do its I/O through Hayfork's Disk.
//
// Hayfork relies on RocksDB to survive a crash, and on none of its other error handling. The first
// operation that fails stops all later changes, so the folder stays as a crash would have left it,
// and a new instance of RocksDB takes over. Every file except an SST is replaced whole at each
// sync, so none is ever seen torn. RocksDB's own logs and its files of options are not kept at all.

#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include <arrow/status.h>

#include "core/storage/read_context.h"
#include "stores/table_home.h"

namespace hayfork::rowstore {

/// The suffix of an SST file that RocksDB has not ingested yet.
inline constexpr std::string_view kLoadSuffix = ".load";

/// While this object exists, the current thread's reads are counted in `context`, which may be
/// null.
class CountedReads {
 public:
  explicit CountedReads(const ReadContext* context);
  ~CountedReads();
  CountedReads(const CountedReads&) = delete;
  CountedReads& operator=(const CountedReads&) = delete;

 private:
  IoCounters* outer_;
};

class DiskFileSystem final : public rocksdb::FileSystem {
 public:
  /// Pass false for `syncs` if nobody needs the files after a crash.
  DiskFileSystem(DatabaseDisk database, bool syncs)
      : database_(std::move(database)), syncs_(syncs) {}

  Disk& disk() const { return *database_.disk; }

  /// Makes every later change fail. If it is called again, the first cause is kept.
  void Stop(const arrow::Status& cause);
  /// Returns the cause that Stop was given, or OK.
  arrow::Status stopped() const;

  /// Runs `change` unless the file system is stopped, and stops it if the change fails.
  rocksdb::IOStatus Change(const std::function<arrow::Status()>& change);
  /// Converts the outcome of a read. A failure stops the file system, because RocksDB overlooks
  /// some failed reads.
  rocksdb::IOStatus AfterRead(const arrow::Status& status);
  /// Writes a whole file. Its bytes are then durable, but its name is not yet.
  rocksdb::IOStatus WriteFile(const std::string& path, std::string_view bytes);

  using IOStatus = rocksdb::IOStatus;
  using Path = const std::string&;
  using Io = const rocksdb::IOOptions&;
  using Options = const rocksdb::FileOptions&;
  using Debug = rocksdb::IODebugContext*;

  const char* Name() const override { return "hayfork"; }
  IOStatus NewSequentialFile(Path path, Options, std::unique_ptr<rocksdb::FSSequentialFile>* file,
                             Debug) override;
  IOStatus NewRandomAccessFile(Path path, Options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file, Debug) override;
  IOStatus NewWritableFile(Path path, Options, std::unique_ptr<rocksdb::FSWritableFile>* file,
                           Debug) override;
  IOStatus NewDirectory(Path path, Io, std::unique_ptr<rocksdb::FSDirectory>* folder,
                        Debug) override;
  IOStatus FileExists(Path path, Io, Debug) override;
  IOStatus GetChildren(Path folder, Io, std::vector<std::string>* names, Debug) override;
  IOStatus GetFileSize(Path path, Io, uint64_t* size, Debug) override;
  /// A file that has to stay, or cannot be removed, is left for a later instance.
  IOStatus DeleteFile(Path path, Io, Debug) override;
  IOStatus RenameFile(Path from, Path to, Io, Debug) override;
  /// RocksDB links only the files that it ingests, and then removes their old names, so a rename
  /// does the same.
  IOStatus LinkFile(Path from, Path to, Io io, Debug debug) override {
    return RenameFile(from, to, io, debug);
  }
  IOStatus GetAbsolutePath(Path path, Io, std::string* absolute, Debug) override;

  // The folder is made, locked and removed by others.
  IOStatus CreateDir(Path, Io, Debug) override { return IOStatus::OK(); }
  IOStatus CreateDirIfMissing(Path, Io, Debug) override { return IOStatus::OK(); }
  IOStatus DeleteDir(Path, Io, Debug) override { return IOStatus::NotSupported(); }
  IOStatus LockFile(Path, Io, rocksdb::FileLock** lock, Debug) override;
  IOStatus UnlockFile(rocksdb::FileLock*, Io, Debug) override { return IOStatus::OK(); }

  IOStatus GetFileModificationTime(Path, Io, uint64_t*, Debug) override {
    return IOStatus::NotSupported();
  }
  IOStatus GetTestDirectory(Io, std::string*, Debug) override { return IOStatus::NotSupported(); }
  IOStatus IsDirectory(Path, Io, bool*, Debug) override { return IOStatus::NotSupported(); }

 private:
  class WrittenFile;
  class StreamedFile;
  class WholeFile;
  class Folder;

  const DatabaseDisk database_;
  const bool syncs_;
  std::atomic<bool> is_stopped_ = false;
  mutable std::mutex mutex_;  // guards cause_
  arrow::Status cause_;
};

}  // namespace hayfork::rowstore
