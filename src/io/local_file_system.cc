#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include <arrow/buffer.h>
#include <fmt/format.h>

#include "io/file_system.h"

namespace hayfork {
namespace {

arrow::Status Failed(std::string_view action, const std::string& path, int error = errno) {
  return arrow::Status::IOError(
      fmt::format("cannot {} \"{}\": {}", action, path, std::generic_category().message(error)));
}

FileInfo Describe(std::string path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return {.path = std::move(path), .type = FileInfo::kFolder};
  return {.path = std::move(path),
          .type = FileInfo::kFile,
          .size = status.st_size,
          .identity = fmt::format("{} {}.{:09} {}.{:09} {}", status.st_size, status.st_mtim.tv_sec,
                                  status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                  status.st_ctim.tv_nsec, status.st_ino)};
}

class LocalFile final : public InputFile {
 public:
  LocalFile(int descriptor, FileInfo info, IoCounters& counters)
      : descriptor_(descriptor), info_(std::move(info)), counters_(counters) {}
  ~LocalFile() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  const FileInfo& info() const override { return info_; }
  arrow::Result<int64_t> GetSize() override { return info_.size; }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, bool allow_short_read,
                                void* out) override {
    ++counters_.requests;
    int64_t done = 0;
    while (done < bytes) {
      const ssize_t count =
          pread(descriptor_, static_cast<char*>(out) + done, bytes - done, position + done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return Failed("read", info_.path);
      done += std::max<ssize_t>(count, 0);
    }
    counters_.bytes_read += done;
    if (done < bytes && !allow_short_read) return EndsEarly(position + bytes);
    return done;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes,
                                                       bool allow_short_read) override {
    if (position < 0 || bytes < 0) return Failed("read", info_.path, EINVAL);
    // A damaged file may ask for any length.
    const int64_t wanted = std::min(bytes, std::max<int64_t>(info_.size - position, 0));
    if (wanted < bytes && !allow_short_read) return EndsEarly(position + wanted + 1);
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(wanted));
    ARROW_ASSIGN_OR_RAISE(const int64_t done,
                          ReadAt(position, wanted, allow_short_read, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(done));
    buffer->ZeroPadding();
    return std::shared_ptr<arrow::Buffer>(std::move(buffer));
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t bytes, void* out) override {
    return ReadAt(position, bytes, true, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t bytes) override {
    return ReadAt(position, bytes, true);
  }

  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t done, ReadAt(position_, bytes, out));
    position_ += done;
    return done;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, bytes));
    position_ += buffer->size();
    return buffer;
  }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Status Close() override {
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
    return arrow::Status::OK();
  }
  bool closed() const override { return descriptor_ < 0; }

 private:
  arrow::Status EndsEarly(int64_t end) const {
    return arrow::Status::IOError(fmt::format("\"{}\" ends before byte {}", info_.path, end));
  }

  int descriptor_;
  const FileInfo info_;
  IoCounters& counters_;
  int64_t position_ = 0;
};

/// One recursive listing.
struct Walk {
  arrow::Status Enter(const std::string& folder) {
    ++counters.requests;
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
    struct stat status{};
    if (!stream || fstat(dirfd(stream.get()), &status) != 0) return Failed("list", folder);
    // Links may lead to a folder twice, or in a circle.
    if (!entered.emplace(status.st_dev, status.st_ino).second) return arrow::Status::OK();

    while (true) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) return errno == 0 ? arrow::Status::OK() : Failed("list", folder);
      const std::string_view name = entry->d_name;
      if (name == "." || name == ".." || (skip != nullptr && skip(name))) continue;
      std::string path = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
      if (fstatat(dirfd(stream.get()), entry->d_name, &status, 0) != 0) {
        if (errno != ENOENT) return Failed("examine", path);
      } else if (S_ISDIR(status.st_mode)) {
        ARROW_RETURN_NOT_OK(Enter(path));
      } else if (S_ISREG(status.st_mode)) {
        files.push_back(Describe(std::move(path), status));
      }
    }
  }

  FileSystem::NameFilter skip;
  IoCounters& counters;
  std::set<std::pair<dev_t, ino_t>> entered;
  std::vector<FileInfo> files;
};

class Local final : public FileSystem {
 public:
  arrow::Result<FileInfo> Stat(const std::string& path, IoCounters& counters) override {
    ++counters.requests;
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) return Describe(path, status);
    if (errno == ENOENT || errno == ENOTDIR) return FileInfo{.path = path};
    return Failed("examine", path);
  }

  arrow::Result<std::vector<FileInfo>> List(const std::string& folder, NameFilter skip,
                                            IoCounters& counters) override {
    Walk walk{.skip = skip, .counters = counters};
    ARROW_RETURN_NOT_OK(walk.Enter(folder));
    return std::move(walk.files);
  }

  arrow::Result<std::shared_ptr<InputFile>> Open(const std::string& path,
                                                 IoCounters& counters) override {
    ++counters.requests;
    // Without O_NONBLOCK, opening a named pipe would wait for its writer.
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return Failed("open", path);
    struct stat status{};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
      close(descriptor);
      return arrow::Status::IOError("cannot open \"", path, "\": it is not a regular file");
    }
    return std::make_shared<LocalFile>(descriptor, Describe(path, status), counters);
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static Local local;
  return local;
}

}  // namespace hayfork
