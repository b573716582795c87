#include "core/storage/replacement.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <sstream>
#include <utility>

#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {
namespace {

constexpr std::string_view kScratchPrefix = ".hayfork-new-";
/// The name in its scratch folder of content that BeginUnseen made. No reader knows this ending.
constexpr std::string_view kUnseenName = ".unfinished";

/// Spells a local path as links.h needs it. A closing slash stays, since no file has such a path.
std::string ForLinks(const std::string& path) {
  if (path.ends_with('/')) return path;
  return NormalizePath(path.starts_with('/') ? path : "./" + path).ValueOr(path);
}

/// Gives `file` the extended attributes of the file at `old`, as far as that is permitted. They
/// include its access control list, without which the mode would mean something else.
void KeepAttributes(const std::string& old, const Descriptor& file) {
  // A list that the new file inherited from its folder may let in more users than the old one did.
  fremovexattr(file.get(), "system.posix_acl_access");
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(old.c_str(), names.data(), names.size()), 0));
  std::string value(XATTR_SIZE_MAX, '\0');
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, '\0');) {
    // These two vouch for the old content.
    if (name == "security.ima" || name == "security.evm") continue;
    const ssize_t size = getxattr(old.c_str(), name.c_str(), value.data(), value.size());
    if (size >= 0) fsetxattr(file.get(), name.c_str(), value.data(), size, 0);
  }
}

}  // namespace

bool Replacement::IsPossible(const std::string& path) {
  std::vector<std::string> names = LinkFollower().OtherPaths(ForLinks(path));
  names.insert(names.begin(), ForLinks(path));
  // A link such as /proc/self/fd/1 stands for an open descriptor, and not for the file behind it.
  const auto is_descriptor = [](std::string_view name) {
    return name.starts_with("/proc/") && BaseName(ParentPath(name)) == "fd";
  };
  struct stat status{};
  return std::ranges::none_of(names, is_descriptor) && !names.back().starts_with("/proc/") &&
         (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode));
}

struct Replacement::Scratch {
  /// Tells RemoveAbandoned that the folder is in use. It is released after the folder has gone.
  std::unique_ptr<DiskLock> lock;
  std::shared_ptr<const std::string> folder;
  /// The new content, if that has no name.
  std::optional<Descriptor> nameless;
};

arrow::Result<Replacement> Replacement::BeginBeside(std::string target, const std::string& shown) {
  const std::string above = std::filesystem::path(target).parent_path() / ".";
  if (access(above.c_str(), W_OK) != 0) return SystemError("write", shown);
  Replacement made;
  made.target_ = std::move(target);
  // RemoveAbandoned may take a folder in the moment before it is locked.
  for (bool is_taken = true; is_taken;) {
    made.scratch_ = std::make_shared<Scratch>();
    ARROW_ASSIGN_OR_RAISE(made.scratch_->folder, MakeTemporaryFolderIn(above, kScratchPrefix));
    const std::string& folder = *made.scratch_->folder;
    auto lock = LocalDisk()->TryLock(folder, Disk::LockMode::kShared);
    is_taken = (lock.ok() && !*lock) || access(folder.c_str(), F_OK) != 0;
    made.scratch_->lock = std::move(lock).ValueOr(nullptr);
  }
  return made;
}

arrow::Result<Replacement> Replacement::Begin(const std::string& path) {
  const std::string target = RealPath(ForLinks(path));
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) return SystemError("write", path);
  ARROW_ASSIGN_OR_RAISE(Replacement made, BeginBeside(target, path));
  made.path_ = JoinPath(*made.scratch_->folder, BaseName(path));
  return made;
}

arrow::Result<Replacement> Replacement::BeginUnseen(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(Replacement made, BeginBeside(RealPath(ForLinks(path)), path));
  Scratch& scratch = *made.scratch_;
  Descriptor file(open(scratch.folder->c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file.is_open()) {
    made.path_ = fmt::format("/proc/self/fd/{}", scratch.nameless.emplace(std::move(file)).get());
  } else {
    // NFS, among others, has no files without names.
    made.path_ = JoinPath(*scratch.folder, kUnseenName);
    ARROW_RETURN_NOT_OK(LocalDisk()->Open(made.path_, Disk::Mode::kCreate));
  }
  return made;
}

arrow::Result<bool> Replacement::RemoveAbandoned(const std::string& folder) {
  const auto entries = LocalDisk()->List(folder);
  if (IsNotFound(entries.status()) || IsAccessDenied(entries.status())) return false;
  ARROW_RETURN_NOT_OK(entries);
  bool removed = false;
  for (const Disk::Entry& entry : *entries) {
    if (!entry.name.starts_with(kScratchPrefix)) continue;
    const std::string path = JoinPath(folder, entry.name);
    const auto lock = LocalDisk()->TryLock(path, Disk::LockMode::kExclusive);
    if (!lock.ok() || !*lock) continue;
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error) return SystemError("remove", path, error.value());
    removed = true;
  }
  return removed;
}

arrow::Status Replacement::Commit(const std::function<arrow::Status()>& last_check) const {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return SystemError("write", target_);
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    KeepAttributes(target_, file);
    // Some file systems have no modes, and refuse.
    GiveAccess(file, old, old.st_mode & ALLPERMS);
  }
  if (fsync(file.get()) != 0) return SystemError("write", target_);
  if (last_check) ARROW_RETURN_NOT_OK(last_check());
  std::string named = path_;
  if (scratch_->nameless) {
    named = JoinPath(*scratch_->folder, kUnseenName);
    if (linkat(AT_FDCWD, path_.c_str(), AT_FDCWD, named.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return SystemError("write", target_);
    }
  }
  // The second sync records that a nameless file has gained a name.
  if (rename(named.c_str(), target_.c_str()) != 0 || fsync(file.get()) != 0) {
    return SystemError("write", target_);
  }
  return LocalDisk()->SyncFolder(FolderAbove(target_));
}

}  // namespace hayfork
