// Replaces a local file in one step, so that readers see either the old content or the new.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/result.h>

namespace hayfork {

/// The start of the name of the folder in which a replacement is written. One that is found beside
/// a file was left by a process that was killed, unless its writer is still at work.
inline constexpr std::string_view kReplacementFolderPrefix = ".hayfork-new-";

/// The next content of a local file, which need not exist yet. The caller writes it at `path()`,
/// inside a hidden and private folder beside the file. Without Commit, the old file stays as it
/// was. The folder is removed when the last copy of the object goes.
class Replacement {
 public:
  /// Whether `path` is a regular file or does not exist. Anything else, such as a device, a pipe or
  /// /dev/stdout, can only be written in place.
  static bool IsPossible(const std::string& path);

  /// Follows symbolic links, so that the file is replaced and not a link to it. Fails if the
  /// present file may not be written.
  static arrow::Result<Replacement> Begin(const std::string& path);

  /// Where to create the new content. Its last part is that of the path given to Begin.
  const std::string& path() const { return path_; }

  /// Gives the new content the old file's mode, and its owner and group where that is permitted.
  /// Then syncs it, renames it over the old file, and syncs the folder.
  arrow::Status Commit() const;

 private:
  Replacement(std::shared_ptr<const std::string> folder, std::string path, std::string target)
      : folder_(std::move(folder)), path_(std::move(path)), target_(std::move(target)) {}

  std::shared_ptr<const std::string> folder_;
  std::string path_;
  std::string target_;
};

}  // namespace hayfork
