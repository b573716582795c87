#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/storage/object_store/schemes.h"

namespace hayfork {

inline constexpr std::string_view kFilenameColumn = "filename";
inline constexpr std::string_view kFileRowNumberColumn = "file_row_number";

/// A FileSource says which Parquet files make a table, and how they are read.
struct FileSource {
  /// The files, folders and globs as the user wrote them. There is at least one.
  std::vector<std::string> paths;
  StorageOptions storage_options;
  /// The ending of the names to read in a folder. If it is empty, Parquet's usual names are read.
  std::string extension;
  /// The folder under which the indexes lie. If it is empty, they lie beside the data.
  std::string index_dir;
  bool hive_partitioning = true;
  /// Adds kFilenameColumn, unless the files or partitions have a column of that name.
  bool with_filename = false;
  /// Adds kFileRowNumberColumn, a BIGINT that counts each file's rows from 0. Opening the table
  /// fails if the files or partitions have a column of that name.
  bool with_row_number = false;
  /// Leaves out, with a warning, the files whose footers cannot be read.
  bool skip_unreadable = false;
  /// Columns of core/storage/file_metadata.h to add. Each is left out if the table has one of that
  /// name.
  std::vector<std::string> metadata_columns;

  bool operator==(const FileSource&) const = default;

  /// Names the table in a message.
  std::string Name() const {
    return paths.size() == 1 ? paths[0]
                             : paths[0] + " and " + std::to_string(paths.size() - 1) + " more";
  }
};

}  // namespace hayfork
