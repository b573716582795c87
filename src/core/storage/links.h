// Symbolic links among local paths. The paths here are normalised, as core/storage/path.h
// describes.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hayfork {

/// `path` with every link in it followed. Its last parts need not exist. A path on S3 stays as it
/// is.
std::string RealPath(const std::string& path);

/// Follows the links in many paths one at a time, and examines each folder only once.
class LinkFollower {
 public:
  /// The other paths of the same file, one for each link on the way to it. The last is its
  /// RealPath. There are none if `path` has no link in it.
  std::vector<std::string> OtherPaths(std::string path);

 private:
  /// `path` with its first link replaced by that link's target.
  std::optional<std::string> FollowFirst(const std::string& path);

  /// The target of each folder that has been examined, or "" if it is no link.
  std::map<std::string, std::string, std::less<>> folders_;
};

}  // namespace hayfork
