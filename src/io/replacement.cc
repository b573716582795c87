#include "io/replacement.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>

#include "io/disk.h"
#include "io/path.h"
#include "io/posix.h"
#include "io/temporary_folder.h"

namespace hayfork {
namespace {

/// The file that `path` leads to, even if that does not exist. The links under /proc stand for open
/// descriptors, and are not followed.
std::filesystem::path EndOfLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMostLinks; ++i) {
    const auto folder = std::filesystem::canonical(path.parent_path() / ".", error);
    if (error) break;
    path = folder / path.filename();
    if (folder.native().starts_with("/proc/")) break;
    const auto target = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = folder / target;
  }
  return path;
}

/// Gives `file` the owner, group and mode of `old`. Only root may give a file away. If the group
/// cannot be kept either, the new group may do no more than everyone could.
void KeepAccess(const struct stat& old, const Descriptor& file) {
  constexpr int kClassBits = 3;
  mode_t mode = old.st_mode & ACCESSPERMS;
  if (fchown(file.get(), old.st_uid, old.st_gid) != 0 &&
      fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) != 0) {
    mode &= ~static_cast<mode_t>(S_IRWXG) | (mode & S_IRWXO) << kClassBits;
  }
  // Some file systems have no modes, and refuse.
  fchmod(file.get(), mode);
}

}  // namespace

bool Replacement::IsPossible(const std::string& path) {
  const std::filesystem::path target = EndOfLinks(path);
  struct stat status{};
  return !target.native().starts_with("/proc/") &&
         (stat(target.c_str(), &status) != 0 || S_ISREG(status.st_mode));
}

arrow::Result<Replacement> Replacement::Begin(const std::string& path) {
  const std::filesystem::path target = EndOfLinks(path);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) return SystemError("write", path);
  const std::string above = target.parent_path() / ".";
  if (access(above.c_str(), W_OK) != 0) return SystemError("write", path);
  ARROW_ASSIGN_OR_RAISE(auto folder, MakeTemporaryFolderIn(above, kReplacementFolderPrefix));
  std::string inner = JoinPath(*folder, BaseName(path));
  return Replacement(std::move(folder), std::move(inner), target);
}

arrow::Status Replacement::Commit() const {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return SystemError("write", target_);
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) KeepAccess(old, file);
  if (fsync(file.get()) != 0 || rename(path_.c_str(), target_.c_str()) != 0) {
    return SystemError("write", target_);
  }
  return LocalDisk()->SyncFolder(FolderAbove(target_));
}

}  // namespace hayfork
