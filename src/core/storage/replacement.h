// Replaces a local file in one step, so that readers see either the old content or the new.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include <arrow/result.h>

namespace hayfork {

/// The next content of a local file, which need not exist yet. The caller writes it at `path()`,
/// inside a hidden and private folder beside the file. Without Commit, the old file stays as it
/// was. The folder is removed when the last copy of the object goes.
class Replacement {
 public:
  /// Whether `path` is a regular file or does not exist. Anything else, such as a device, a pipe or
  /// /dev/stdout, can only be written in place.
  static bool IsPossible(const std::string& path);

  /// Starts a replacement. It follows symbolic links, so that the file is replaced and not a link
  /// to it. Fails if the present file may not be written.
  static arrow::Result<Replacement> Begin(const std::string& path);

  /// Works like Begin, for a file in a table's folder, where some readers' globs enter even hidden
  /// folders. The new file is created at once, and has no name until Commit if the file system
  /// allows that. The present file may be read-only.
  static arrow::Result<Replacement> BeginUnseen(const std::string& path);

  /// Removes the folders that killed processes left in `folder`. Returns whether there were any.
  static arrow::Result<bool> RemoveAbandoned(const std::string& folder);

  /// Returns where to write the new content. After Begin, it ends in the same name as the path
  /// given.
  const std::string& path() const { return path_; }

  /// Gives the new content the old file's mode and extended attributes, and its owner and group
  /// where that is permitted. Then syncs it, renames it over the old file, and syncs the folder.
  /// `last_check`, if there is one, runs just before the renaming and can prevent it.
  arrow::Status Commit(const std::function<arrow::Status()>& last_check = {}) const;

 private:
  struct Scratch;

  /// Makes the folder in which the next content of `target` is written.
  static arrow::Result<Replacement> BeginBeside(std::string target, const std::string& shown);

  std::shared_ptr<Scratch> scratch_;
  std::string path_;
  std::string target_;
};

}  // namespace hayfork
