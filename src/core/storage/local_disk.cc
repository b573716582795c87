#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <tuple>

#include "core/storage/disk.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

class PosixFile final : public DiskFile {
 public:
  PosixFile(Descriptor descriptor, std::string path, bool syncs)
      : descriptor_(std::move(descriptor)), path_(std::move(path)), syncs_(syncs) {
    if (path_.ends_with(kUnfinishedSuffix)) path_.resize(path_.size() - kUnfinishedSuffix.size());
  }

  arrow::Result<int64_t> Size() override {
    struct stat status{};
    if (fstat(descriptor_.get(), &status) != 0) return SystemError("examine", path_);
    return status.st_size;
  }

  arrow::Result<int64_t> ReadAt(int64_t offset, std::span<char> bytes) override {
    int64_t done = 0;
    while (done < std::ssize(bytes)) {
      const ssize_t count =
          pread(descriptor_.get(), bytes.data() + done, bytes.size() - done, offset + done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return SystemError("read", path_);
      done += std::max<ssize_t>(count, 0);
    }
    return done;
  }

  arrow::Status WriteAt(int64_t offset, std::string_view bytes) override {
    for (int64_t done = 0; done < std::ssize(bytes);) {
      const ssize_t count =
          pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done, offset + done);
      if (count < 0 && errno != EINTR) return SystemError("write", path_);
      done += std::max<ssize_t>(count, 0);
    }
    return arrow::Status::OK();
  }

  arrow::Status Truncate(int64_t size) override {
    if (ftruncate(descriptor_.get(), size) != 0) return SystemError("shorten", path_);
    return arrow::Status::OK();
  }

  arrow::Status Sync() override {
    if (syncs_ && fdatasync(descriptor_.get()) != 0) return SystemError("sync", path_);
    return arrow::Status::OK();
  }

 private:
  const Descriptor descriptor_;
  /// For errors: the name that it has, or will have.
  std::string path_;
  const bool syncs_;
};

class PosixLock final : public DiskLock {
 public:
  explicit PosixLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}
  /// Closing alone would leave the lock with any child that was forked meanwhile.
  ~PosixLock() override {
    if (getpid() == owner_) flock(descriptor_.get(), LOCK_UN);
  }

 private:
  const Descriptor descriptor_;
  const pid_t owner_ = getpid();
};

class PosixDisk final : public Disk {
 public:
  PosixDisk(bool syncs, bool inherits) : syncs_(syncs), inherits_(inherits) {}

  arrow::Result<std::shared_ptr<DiskFile>> Open(const std::string& path, Mode mode) override {
    int flags = O_CLOEXEC | (mode == Mode::kRead ? O_RDONLY : O_RDWR);
    std::optional<struct stat> model;
    if (mode == Mode::kCreate) {
      flags |= O_CREAT | O_TRUNC;
      model = ModelFor(path);
    }
    Descriptor descriptor(open(path.c_str(), flags, model ? model->st_mode & 0666 : 0666));
    if (!descriptor.is_open()) return SystemError(mode == Mode::kCreate ? "create" : "open", path);
    if (model) Inherit(path, *model);
    return std::make_shared<PosixFile>(std::move(descriptor), path, syncs_);
  }

  arrow::Result<std::vector<Entry>> List(const std::string& folder) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    if (!listing) return SystemError("list", folder);
    std::vector<Entry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      struct stat status{};
      if (fstatat(dirfd(listing.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        entries.push_back({std::string(name), S_ISDIR(status.st_mode), status.st_size});
      } else if (!MeansMissing(errno)) {
        break;
      }
    }
    if (errno != 0) return SystemError("list", folder);
    return entries;
  }

  arrow::Status Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) != 0) return SystemError("create", to);
    return arrow::Status::OK();
  }

  arrow::Status Remove(const std::string& path) override {
    if (remove(path.c_str()) != 0 && !MeansMissing(errno)) return SystemError("remove", path);
    return arrow::Status::OK();
  }

  arrow::Status MakeFolder(const std::string& path) override {
    const std::optional<struct stat> model = ModelFor(path);
    if (mkdir(path.c_str(), model ? S_IRWXU | (model->st_mode & 0777) : 0777) != 0) {
      return errno == EEXIST ? arrow::Status::OK() : SystemError("make the folder", path);
    }
    if (model) Inherit(path, *model);
    return arrow::Status::OK();
  }

  arrow::Status MakePrivate(const std::string& path) override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return SystemError("examine", path);
    if (chmod(path.c_str(), status.st_mode & S_IRWXU) == 0) return arrow::Status::OK();
    return SystemError("set the permissions of", path);
  }

  arrow::Result<bool> IsPublic(const std::string& folder) override {
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0) return SystemError("examine", folder);
    return (status.st_mode & S_IXOTH) != 0;
  }

  arrow::Status CopyPermissions(const std::string& from, const std::string& to) override {
    struct stat model{};
    if (stat(from.c_str(), &model) != 0) return SystemError("examine", from);
    const Descriptor file(open(to.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.is_open() && GiveAccess(file, model, model.st_mode & ALLPERMS))
      return arrow::Status::OK();
    return SystemError("set the permissions of", to);
  }

  arrow::Status SyncFolder(const std::string& folder) override {
    if (!syncs_) return arrow::Status::OK();
    const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // Some network and user-space file systems cannot sync a folder.
    if (descriptor.is_open() && (fsync(descriptor.get()) == 0 || errno == EINVAL)) {
      return arrow::Status::OK();
    }
    return SystemError("sync", folder);
  }

  arrow::Result<std::unique_ptr<DiskLock>> TryLock(const std::string& path,
                                                   LockMode mode) override {
    Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const int operation = LOCK_NB | (mode == LockMode::kShared ? LOCK_SH : LOCK_EX);
    if (descriptor.is_open() && flock(descriptor.get(), operation) == 0) {
      return std::make_unique<PosixLock>(std::move(descriptor));
    }
    if (errno == EWOULDBLOCK) return nullptr;
    return SystemError("lock", path);
  }

 private:
  /// The permissions that a new file or folder at `path` inherits, if it does.
  std::optional<struct stat> ModelFor(const std::string& path) const {
    struct stat folder{};
    if (!inherits_ || stat(FolderAbove(path).c_str(), &folder) != 0) return std::nullopt;
    struct stat replaced{};
    if (path.ends_with(kUnfinishedSuffix) &&
        stat(path.substr(0, path.size() - kUnfinishedSuffix.size()).c_str(), &replaced) == 0) {
      folder.st_mode &= replaced.st_mode;
    }
    return folder;
  }

  /// Keeps a folder that is closed to the public usable by its owner and its group, whoever writes
  /// to it. If that fails, the folder still keeps everyone else out.
  static void Inherit(const std::string& path, const struct stat& model) {
    if ((model.st_mode & S_IRWXO) != 0) return;
    std::ignore = chown(path.c_str(), geteuid() == 0 ? model.st_uid : kSameUser, model.st_gid);
  }

  const bool syncs_;
  const bool inherits_;
};

}  // namespace

bool GiveAccess(const Descriptor& file, const struct stat& model, mode_t mode) {
  constexpr int kClassBits = 3;
  struct stat own{};
  if (fstat(file.get(), &own) != 0) return false;
  const bool has_owner =
      own.st_uid == model.st_uid || fchown(file.get(), model.st_uid, kSameGroup) == 0;
  const bool has_group =
      own.st_gid == model.st_gid || fchown(file.get(), kSameUser, model.st_gid) == 0;
  // The set-id bits would lend a program the rights of someone else.
  if (S_ISREG(own.st_mode) && !(has_owner && has_group)) mode &= ACCESSPERMS;
  if (!has_group) mode &= ~static_cast<mode_t>(S_IRWXG) | (mode & S_IRWXO) << kClassBits;
  return mode == (own.st_mode & ALLPERMS) || fchmod(file.get(), mode) == 0;
}

std::shared_ptr<Disk> LocalDisk() {
  return std::make_shared<PosixDisk>(/*syncs=*/true, /*inherits=*/false);
}

std::shared_ptr<Disk> LocalDatabaseDisk(bool syncs) {
  return std::make_shared<PosixDisk>(syncs, /*inherits=*/true);
}

}  // namespace hayfork
