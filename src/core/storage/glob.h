// Which names under a folder a pattern picks.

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

/// Whether a name is hidden, a writer's own (`_SUCCESS`, `_temporary`, `.crc`), or an index folder.
bool IsBookkeeping(std::string_view name, FileInfo::Type type);

/// Within a name, `*` is any text, `?` one character, and `[a-z]` or `[!a-z]` one of a set. `**`
/// is any number of folders, and at the end any file under them. A name always matches itself.
/// Bookkeeping is matched only by a part that starts with `.` or `_`.
class Glob {
 public:
  /// `pattern` is relative. With `bookkeeping`, such names match as others do.
  static arrow::Result<Glob> Parse(std::string_view pattern, bool bookkeeping = false);

  /// For a file, whether it matches. For a folder, whether a file in it could.
  bool Matches(std::string_view path, FileInfo::Type type) const;

  /// Whether only the folder's own files can match.
  bool is_shallow() const { return parts_.size() == 1 && parts_.front() != "**"; }

 private:
  /// Bit i is set if part i may come next.
  using States = uint64_t;

  States WithEmptyMatches(States states) const;
  States Step(States states, std::string_view name, FileInfo::Type type) const;

  std::vector<std::string> parts_;
  bool takes_bookkeeping_ = false;
};

}  // namespace hayfork
