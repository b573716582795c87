// Decides by their names which files under a folder belong to a table.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/file_set.h"
#include "core/storage/glob.h"

namespace hayfork {

class FileChoice {
 public:
  /// Prepares the choice. `pattern` is a glob relative to the folder, or `**` for all of it.
  static arrow::Result<FileChoice> Make(const std::string& pattern, const FileSetOptions& options);

  /// Whether the pattern names only children of the folder.
  bool is_shallow() const { return glob_.is_shallow(); }

  /// For a file, returns whether it is chosen. For a folder, returns whether a file in it could be.
  bool Takes(std::string_view path, FileInfo::Type type) const;

 private:
  bool IsData(std::string_view name) const;
  /// Whether a folder stands for a file that the pattern would choose. Spark and Dask write a
  /// folder of parts under the name that they are given, such as `feb.parquet`.
  bool IsFolderOfParts(std::string_view folder) const;

  Glob glob_;
  Glob everything_;
  /// Whether the pattern ends in `*`, and so leaves the kind of file open.
  bool takes_any_ending_ = false;
  std::string extension_;
  std::function<bool(std::string_view)> wanted_;
};

}  // namespace hayfork
