#include "stores/row/disk_file_system.h"

#include <tuple>
#include <utility>

#include "core/storage/path.h"

namespace hayfork::rowstore {
namespace {

using rocksdb::IOStatus;
using Io = DiskFileSystem::Io;
using Debug = DiskFileSystem::Debug;

thread_local IoCounters* thread_counters = nullptr;

/// A full disk is not reported as such, or RocksDB would set about a recovery of its own.
IOStatus ToRocks(const arrow::Status& status) {
  if (status.ok()) return IOStatus::OK();
  return IsNotFound(status) ? IOStatus::PathNotFound(status.message())
                            : IOStatus::IOError(status.message());
}

/// A file that RocksDB reads, in either of its two ways.
class ReadableFile final : public rocksdb::FSSequentialFile, public rocksdb::FSRandomAccessFile {
 public:
  ReadableFile(DiskFileSystem& system, std::shared_ptr<DiskFile> file)
      : system_(system), file_(std::move(file)) {}

  IOStatus Read(uint64_t offset, size_t size, Io, rocksdb::Slice* result, char* room,
                Debug) const override {
    const arrow::Result<int64_t> count = file_->ReadAt(static_cast<int64_t>(offset), {room, size});
    *result = {room, static_cast<size_t>(count.ValueOr(0))};
    if (thread_counters != nullptr) {
      thread_counters->bytes_read += count.ValueOr(0);
      ++thread_counters->requests;
    }
    return system_.AfterRead(count.status());
  }
  IOStatus Read(size_t size, Io io, rocksdb::Slice* result, char* room, Debug debug) override {
    IOStatus status = Read(offset_, size, io, result, room, debug);
    offset_ += result->size();
    return status;
  }
  IOStatus Skip(uint64_t size) override {
    offset_ += size;
    return IOStatus::OK();
  }

 private:
  DiskFileSystem& system_;
  const std::shared_ptr<DiskFile> file_;
  uint64_t offset_ = 0;
};

}  // namespace

CountedReads::CountedReads(const ReadContext* context)
    : outer_(std::exchange(thread_counters, context != nullptr ? &context->counters : nullptr)) {}

CountedReads::~CountedReads() { thread_counters = outer_; }

/// A file that drops whatever RocksDB writes to it. Its subclasses keep the bytes.
class DiskFileSystem::WrittenFile : public rocksdb::FSWritableFile {
 public:
  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice&, Io, Debug) override { return IOStatus::OK(); }
  IOStatus Sync(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Flush(Io, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }
};

class DiskFileSystem::StreamedFile final : public WrittenFile {
 public:
  StreamedFile(DiskFileSystem& system, std::shared_ptr<DiskFile> file)
      : system_(system), file_(std::move(file)) {}

  using WrittenFile::Append;
  IOStatus Append(const rocksdb::Slice& bytes, Io, Debug) override {
    const int64_t offset = std::exchange(size_, size_ + static_cast<int64_t>(bytes.size()));
    return system_.Change([&] { return file_->WriteAt(offset, bytes.ToStringView()); });
  }
  IOStatus Sync(Io, Debug) override {
    return system_.Change([&] { return system_.syncs_ ? file_->Sync() : arrow::Status::OK(); });
  }
  uint64_t GetFileSize(Io, Debug) override { return size_; }

 private:
  DiskFileSystem& system_;
  const std::shared_ptr<DiskFile> file_;
  int64_t size_ = 0;
};

class DiskFileSystem::WholeFile final : public WrittenFile {
 public:
  WholeFile(DiskFileSystem& system, std::string path) : system_(system), path_(std::move(path)) {}

  using WrittenFile::Append;
  IOStatus Append(const rocksdb::Slice& bytes, Io, Debug) override {
    bytes_ += bytes.ToStringView();
    return IOStatus::OK();
  }
  IOStatus Sync(Io, Debug) override {
    if (!system_.syncs_) return system_.WriteFile(path_, bytes_);
    return system_.Change([&] { return ReplaceDiskFile(system_.disk(), path_, bytes_).status(); });
  }
  uint64_t GetFileSize(Io, Debug) override { return bytes_.size(); }

 private:
  DiskFileSystem& system_;
  const std::string path_;
  std::string bytes_;
};

class DiskFileSystem::Folder final : public rocksdb::FSDirectory {
 public:
  Folder(DiskFileSystem& system, std::string path) : system_(system), path_(std::move(path)) {}

  IOStatus Fsync(Io, Debug) override {
    return system_.Change(
        [&] { return system_.syncs_ ? system_.disk().SyncFolder(path_) : arrow::Status::OK(); });
  }
  IOStatus Close(Io, Debug) override { return IOStatus::OK(); }

 private:
  DiskFileSystem& system_;
  const std::string path_;
};

void DiskFileSystem::Stop(const arrow::Status& cause) {
  const std::scoped_lock lock(mutex_);
  if (!is_stopped_.exchange(true)) cause_ = cause;
}

arrow::Status DiskFileSystem::stopped() const {
  if (!is_stopped_) return arrow::Status::OK();
  const std::scoped_lock lock(mutex_);
  return cause_;
}

IOStatus DiskFileSystem::Change(const std::function<arrow::Status()>& change) {
  arrow::Status status = stopped();
  if (status.ok()) status = change();
  if (!status.ok()) Stop(status);
  return ToRocks(status);
}

IOStatus DiskFileSystem::AfterRead(const arrow::Status& status) {
  if (!status.ok() && !IsNotFound(status)) Stop(status);
  return ToRocks(status);
}

IOStatus DiskFileSystem::WriteFile(const std::string& path, std::string_view bytes) {
  return Change([&] {
    ARROW_ASSIGN_OR_RAISE(const auto file, disk().Open(path, Disk::Mode::kCreate));
    ARROW_RETURN_NOT_OK(file->WriteAt(0, bytes));
    return syncs_ ? file->Sync() : arrow::Status::OK();
  });
}

IOStatus DiskFileSystem::NewSequentialFile(Path path, Options,
                                           std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                           Debug) {
  const auto opened = disk().Open(path, Disk::Mode::kRead);
  if (opened.ok()) *file = std::make_unique<ReadableFile>(*this, *opened);
  return AfterRead(opened.status());
}

IOStatus DiskFileSystem::NewRandomAccessFile(Path path, Options,
                                             std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                             Debug) {
  const auto opened = disk().Open(path, Disk::Mode::kRead);
  if (opened.ok()) *file = std::make_unique<ReadableFile>(*this, *opened);
  return AfterRead(opened.status());
}

IOStatus DiskFileSystem::NewWritableFile(Path path, Options,
                                         std::unique_ptr<rocksdb::FSWritableFile>* file, Debug) {
  if (BaseName(path).starts_with("OPTIONS")) return IOStatus::NotSupported();
  return Change([&] {
    if (path.ends_with(".sst") || path.ends_with(kLoadSuffix)) {
      ARROW_ASSIGN_OR_RAISE(auto created, disk().Open(path, Disk::Mode::kCreate));
      *file = std::make_unique<StreamedFile>(*this, std::move(created));
    } else if (path.ends_with(".log")) {
      *file = std::make_unique<WrittenFile>();
    } else {
      *file = std::make_unique<WholeFile>(*this, path);
    }
    return arrow::Status::OK();
  });
}

IOStatus DiskFileSystem::NewDirectory(Path path, Io, std::unique_ptr<rocksdb::FSDirectory>* folder,
                                      Debug) {
  *folder = std::make_unique<Folder>(*this, path);
  return IOStatus::OK();
}

IOStatus DiskFileSystem::FileExists(Path path, Io, Debug) {
  const arrow::Status status = disk().Open(path, Disk::Mode::kRead).status();
  return IsNotFound(status) ? IOStatus::NotFound(status.message()) : AfterRead(status);
}

IOStatus DiskFileSystem::GetChildren(Path folder, Io, std::vector<std::string>* names, Debug) {
  names->clear();
  const auto entries = disk().List(folder);
  if (!entries.ok()) return AfterRead(entries.status());
  for (const Disk::Entry& entry : *entries) names->push_back(entry.name);
  return IOStatus::OK();
}

IOStatus DiskFileSystem::GetFileSize(Path path, Io, uint64_t* size, Debug) {
  const auto file = disk().Open(path, Disk::Mode::kRead);
  const arrow::Result<int64_t> bytes = file.ok() ? (*file)->Size() : file.status();
  *size = bytes.ValueOr(0);
  return AfterRead(bytes.status());
}

IOStatus DiskFileSystem::DeleteFile(Path path, Io, Debug) {
  if (!is_stopped_ && database_.may_remove()) std::ignore = disk().Remove(path);
  return IOStatus::OK();
}

IOStatus DiskFileSystem::RenameFile(Path from, Path to, Io, Debug) {
  return Change([&] { return disk().Rename(from, to); });
}

IOStatus DiskFileSystem::GetAbsolutePath(Path path, Io, std::string* absolute, Debug) {
  *absolute = path;
  return IOStatus::OK();
}

IOStatus DiskFileSystem::LockFile(Path, Io, rocksdb::FileLock** lock, Debug) {
  *lock = nullptr;
  return IOStatus::OK();
}

}  // namespace hayfork::rowstore
