// Matches the paths under a folder against a glob pattern.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"

namespace hayfork {

inline bool HasWildcard(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

/// Whether a name is not data: it is hidden, is an index folder, or is a writer's side file such as
/// `_SUCCESS`, `_temporary` or `*.crc`.
bool IsBookkeeping(std::string_view name, FileInfo::Type type);

/// A pattern for paths. Within a name, `*` matches any text, `?` one UTF-8 character, and `[a-z]`
/// or `[!a-z]` one character of a set. `**` matches any number of folders, and at the end any file
/// under them. A name always matches itself, and a backslash is an ordinary character. A name for
/// which IsBookkeeping holds is matched only by a segment that starts with `.` or `_`.
class Glob {
 public:
  /// Parses a relative pattern. With `bookkeeping`, those names match like any other.
  static arrow::Result<Glob> Parse(std::string_view pattern, bool bookkeeping = false);

  /// For a file, returns whether it matches. For a folder, returns whether a file in it could.
  bool Matches(std::string_view path, FileInfo::Type type) const;

  /// Whether only the folder's own files can match.
  bool is_shallow() const { return segments_.size() == 1 && segments_.front().text != "**"; }

 private:
  /// The text between two slashes of the pattern.
  struct Segment {
    bool Matches(std::string_view name) const;

    std::string text;
    /// The sorted characters of `text` that are not ASCII.
    std::vector<std::string> alphabet;
    /// `text` with one byte for each character, for fnmatch. It is empty if there is no wildcard.
    std::string pattern;
  };

  /// Bit i is set if segment i may come next.
  using States = uint64_t;

  States WithEmptyMatches(States states) const;
  States Step(States states, std::string_view name, FileInfo::Type type) const;

  std::vector<Segment> segments_;
  bool takes_bookkeeping_ = false;
};

}  // namespace hayfork
