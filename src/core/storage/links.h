// Follows symbolic links in local paths. The paths must be normalised, as path.h describes.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hayfork {

/// Returns `path` with every link followed. What it leads to need not exist. A remote path is
/// returned unchanged.
std::string RealPath(const std::string& path);

/// Follows the links in many paths one at a time, and examines each folder only once.
class LinkFollower {
 public:
  /// Returns the other paths of the same file, one for each link on the way to it. The last is its
  /// RealPath. There are none if `path` has no link in it.
  std::vector<std::string> OtherPaths(std::string path);

 private:
  /// Returns `path` with its first link replaced by that link's target, if it has a link.
  std::optional<std::string> FollowFirst(const std::string& path);

  /// The target of each folder that has been examined, or "" if it is no link.
  std::map<std::string, std::string, std::less<>> folders_;
};

}  // namespace hayfork
