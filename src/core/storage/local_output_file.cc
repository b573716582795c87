#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <random>

#include "core/storage/disk.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

class LocalOutputFile final : public OutputFile {
 public:
  LocalOutputFile(Descriptor descriptor, std::string temporary, std::string path,
                  IoCounters& counters)
      : descriptor_(std::move(descriptor)),
        temporary_(std::move(temporary)),
        path_(std::move(path)),
        counters_(counters) {}
  ~LocalOutputFile() override {
    if (!renamed_) unlink(temporary_.c_str());
  }

  arrow::Status Write(std::string_view bytes) override {
    ARROW_RETURN_NOT_OK(state_);
    if (pending_.size() + bytes.size() <= kPendingBytes) {
      pending_ += bytes;
      return arrow::Status::OK();
    }
    state_ = Flush(bytes);
    return state_;
  }

  arrow::Status Commit() override {
    ARROW_RETURN_NOT_OK(state_);
    state_ = arrow::Status::Invalid("\"", path_, "\" is closed");
    ++counters_.requests;
    ARROW_RETURN_NOT_OK(Flush({}));
    if (fsync(descriptor_.get()) != 0) return SystemError("write", path_);
    if (rename(temporary_.c_str(), path_.c_str()) != 0) {
      // A purge on another machine does not see this one's locks, and removes temporary files.
      return errno == ENOENT ? ChangedFile(temporary_) : SystemError("create", path_);
    }
    renamed_ = true;
    return LocalDisk()->SyncFolder(FolderAbove(path_));
  }

 private:
  static constexpr size_t kPendingBytes = 64 << 10;

  /// Writes what is pending, and then `more`.
  arrow::Status Flush(std::string_view more) {
    for (std::string_view bytes : {std::string_view(pending_), more}) {
      while (!bytes.empty()) {
        const ssize_t count = write(descriptor_.get(), bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return SystemError("write", path_);
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
      }
    }
    pending_.clear();
    return arrow::Status::OK();
  }

  const Descriptor descriptor_;
  const std::string temporary_;
  const std::string path_;
  IoCounters& counters_;
  std::string pending_;
  /// An error once a write has failed, so that a file with a hole cannot be committed.
  arrow::Status state_;
  bool renamed_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<OutputFile>> CreateLocalFile(const std::string& path,
                                                           IoCounters& counters) {
  const std::string folder = FolderAbove(path);
  if (access(folder.c_str(), F_OK) != 0) ARROW_RETURN_NOT_OK(MakeDiskFolders(*LocalDisk(), folder));
  std::random_device random;
  std::string temporary = fmt::format("{}/.hayfork-{:08x}{:08x}.tmp", folder, random(), random());
  Descriptor descriptor(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!descriptor.is_open()) return SystemError("create", path);
  // Those who may read the folder may read the file; see SetIndexAccess.
  if (struct stat above{}; stat(folder.c_str(), &above) == 0) InheritAccess(descriptor, above);
  return std::make_unique<LocalOutputFile>(std::move(descriptor), std::move(temporary), path,
                                           counters);
}

}  // namespace hayfork
