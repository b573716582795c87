#include "core/storage/index_access.h"

#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <set>
#include <string>

#include "core/storage/disk.h"
#include "core/storage/links.h"
#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr const char* kDefaultAcl = "system.posix_acl_default";
constexpr mode_t kGroupEnters = S_IRGRP | S_IXGRP;
constexpr mode_t kOthersEnter = S_IROTH | S_IXOTH;

/// Whether the file's group, and each user and group that its access control list names, has all of
/// `rights`, which are given as the bits for others.
bool GroupsHave(const std::string& path, const struct stat& status, mode_t rights) {
  if ((status.st_mode >> 3 & rights) != rights) return false;
  struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 128> entries;
  } list;
  const ssize_t bytes = getxattr(path.c_str(), kAccessAcl, &list, sizeof(list));
  if (bytes < 0) return errno != ERANGE;
  return std::ranges::all_of(std::span(list.entries).first(bytes / sizeof(posix_acl_xattr_entry)),
                             [&](const auto& entry) {
                               return entry.e_tag == ACL_USER_OBJ || entry.e_tag == ACL_OTHER ||
                                      (entry.e_perm & rights) == rights;
                             });
}

/// Works out who can read every one of some local files.
class DataReaders {
 public:
  DataReaders(const IndexPlace& place, std::span<const FileInfo> files)
      : index_folder_(RealPath(place.path)), root_(RealPath(place.data_root)) {
    std::string_view last_folder;
    for (const FileInfo& file : files) {
      if (const auto folder = ParentPath(file.path); std::exchange(last_folder, folder) != folder) {
        NoteFolders(RealPath(std::string(folder)));
      }
      Note(file.path, S_IROTH);
    }
  }

  bool everyone() const { return owners_.empty(); }
  /// The one group that can read all of the files, if not everyone can.
  std::optional<gid_t> group() const {
    return !closed_to_groups_ && groups_.size() == 1 ? std::optional(*groups_.begin())
                                                     : std::nullopt;
  }
  /// The one user who owns everything that keeps others out.
  std::optional<uid_t> owner() const {
    return owners_.size() == 1 ? std::optional(*owners_.begin()) : std::nullopt;
  }

 private:
  /// A folder that also holds the index folder protects the indexes as it does the data.
  void NoteFolders(std::string_view folder) {
    for (; !folder.empty() && !IsWithin(index_folder_, folder); folder = ParentPath(folder)) {
      const auto [known, is_new] = folders_.emplace(folder);
      if (!is_new) return;
      // Packs hold the names of the files under the root, which only a listing would reveal.
      Note(*known, IsWithin(folder, root_) ? kOthersEnter : S_IXOTH);
    }
  }

  void Note(const std::string& path, mode_t rights) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) return;
    if (S_ISLNK(status.st_mode)) {
      NoteFolders(ParentPath(RealPath(path)));
      if (stat(path.c_str(), &status) != 0) return;
    }
    const bool open_to_groups = GroupsHave(path, status, rights);
    if (open_to_groups && (status.st_mode & rights) == rights) return;
    closed_to_groups_ |= !open_to_groups;
    groups_.insert(status.st_gid);
    owners_.insert(status.st_uid);
  }

  const std::string index_folder_;
  const std::string root_;
  std::set<std::string> folders_;
  /// The owners and groups of the files and folders that are closed to someone.
  std::set<uid_t> owners_;
  std::set<gid_t> groups_;
  bool closed_to_groups_ = false;
};

/// The process's umask. Calling umask() would change it for a moment, under other threads.
mode_t CurrentUmask() {
  std::ifstream status("/proc/self/status");
  mode_t mask = S_IRWXG | S_IRWXO;
  for (std::string word; status >> word;) {
    if (word == "Umask:") status >> std::oct >> mask;
  }
  return mask;
}

/// Changes the folder's owner and group to suit local `data`, and returns the mode that it should
/// have.
mode_t FollowData(const Descriptor& folder, const struct stat& status, const DataReaders& data,
                  AccessChange change) {
  mode_t mode = status.st_mode & ALLPERMS;
  const mode_t granted =
      change == AccessChange::kMatch ? (kGroupEnters | kOthersEnter) & ~CurrentUmask() : 0;
  if (data.everyone()) return mode | granted;

  // The indexes that root builds of one user's private data are for that user.
  if (status.st_uid == 0 && data.owner().value_or(0) != 0) {
    std::ignore = fchown(folder.get(), *data.owner(), kSameGroup);
  }
  const bool was_public = (mode & kOthersEnter) == kOthersEnter;
  mode &= ~static_cast<mode_t>(S_IRWXO);
  if (data.group() == status.st_gid) return mode | (granted & S_IRWXG);
  mode &= ~static_cast<mode_t>(S_IRWXG);
  if (!data.group() || (!was_public && change == AccessChange::kNarrow) ||
      fchown(folder.get(), kSameUser, *data.group()) != 0) {
    return mode;
  }
  return mode | (was_public ? kGroupEnters : granted & S_IRWXG);
}

arrow::Status PassAccessToFiles(const std::string& path, const Descriptor& folder) {
  struct stat status{};
  if (fstat(folder.get(), &status) != 0) return SystemError("examine", path);
  ARROW_ASSIGN_OR_RAISE(const std::vector<Disk::Entry> entries, LocalDisk()->List(path));
  for (const Disk::Entry& entry : entries) {
    if (entry.is_folder) continue;
    const Descriptor file(
        openat(folder.get(), entry.name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    // A file that cannot be changed is still protected by the folder.
    if (file.is_open()) InheritAccess(file, status);
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Status SetIndexAccess(const IndexPlace& place, std::span<const FileInfo> data,
                             AccessChange change) {
  if (IsRemotePath(place.path)) return arrow::Status::OK();
  const bool is_new = access(place.path.c_str(), F_OK) != 0;
  if (is_new) ARROW_RETURN_NOT_OK(MakeDiskFolders(*LocalDisk(), place.path));
  const Descriptor folder(open(place.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (!folder.is_open() || fstat(folder.get(), &status) != 0)
    return SystemError("open", place.path);

  const mode_t old_mode = status.st_mode & ALLPERMS;
  // The readers of a bucket are not known here. The folder's owner may share it with a group.
  mode_t mode = old_mode & ~static_cast<mode_t>(is_new ? S_IRWXG | S_IRWXO : S_IRWXO);
  if (!IsRemotePath(place.data_root)) {
    const DataReaders readers(place, data);
    mode = FollowData(folder, status, readers, data.empty() ? AccessChange::kNarrow : change);
    // A list that the folder has inherited may name users who cannot read the data.
    for (const char* list : {kAccessAcl, kDefaultAcl}) {
      if (!readers.everyone() && fgetxattr(folder.get(), list, nullptr, 0) > 0) {
        fremovexattr(folder.get(), list);
      }
    }
  }
  if (mode != old_mode && fchmod(folder.get(), mode) != 0 && (old_mode & ~mode) != 0) {
    return AccessDenied(fmt::format(
        R"("{}" is readable by users who cannot read "{}", and its mode cannot be changed: {}; run )"
        "this as the folder's owner, or name another place with --index-dir",
        place.path, place.data_root, std::generic_category().message(errno)));
  }
  return PassAccessToFiles(place.path, folder);
}

}  // namespace hayfork
