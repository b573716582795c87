#include "core/storage/links.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

#include <filesystem>

#include "core/storage/path.h"
#include "core/storage/posix.h"

namespace hayfork {
namespace {

/// The normalised target of the link at `path`, or "" if there is no link.
std::string TargetOfLink(std::string_view path) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::read_symlink(path, error);
  if (error) return "";
  return NormalizePath((ParentPath(path) / target).native()).ValueOr("");
}

/// Whether the kernel can reach `path` without following a link. That takes one walk of the path,
/// where asking about each of its folders takes one for each. A kernel that cannot tell says no.
bool IsReachedWithoutLinks([[maybe_unused]] const std::string& path) {
#if defined(SYS_openat2) && defined(RESOLVE_NO_SYMLINKS)
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const auto opened = syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof(how));
  return Descriptor(static_cast<int>(opened)).is_open();
#else
  return false;
#endif
}

}  // namespace

std::string RealPath(const std::string& path) {
  if (IsRemotePath(path) || IsReachedWithoutLinks(path)) return path;
  const std::vector<std::string> others = LinkFollower().OtherPaths(path);
  return others.empty() ? path : others.back();
}

std::vector<std::string> LinkFollower::OtherPaths(std::string path) {
  // Linux follows no more than this, so a longer chain is a circle.
  constexpr size_t kMostLinks = 40;
  std::vector<std::string> others;
  while (!IsRemotePath(path) && others.size() < kMostLinks) {
    const std::optional<std::string> next = FollowFirst(path);
    if (!next) break;
    path = others.emplace_back(*next);
  }
  return others;
}

std::optional<std::string> LinkFollower::FollowFirst(const std::string& path) {
  for (size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    const std::string_view folder(path.data(), end);
    auto known = folders_.find(folder);
    if (known == folders_.end()) known = folders_.emplace(folder, TargetOfLink(folder)).first;
    if (!known->second.empty()) return JoinPath(known->second, path.substr(end + 1));
  }
  std::string target = TargetOfLink(path);
  return target.empty() ? std::nullopt : std::optional(std::move(target));
}

}  // namespace hayfork
