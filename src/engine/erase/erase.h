// Removes rows from a table of Parquet files, and from its indexes. This is the only code that
// changes a user's data files. docs/erasure.md describes what it promises.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/status.h>

#include "hayfork/database.h"

namespace hayfork {

struct EraseOptions {
  /// A file, a folder or a glob.
  std::string path;
  /// One expression in DuckDB's SQL, with the meaning that it has in a DELETE.
  std::string where;
  /// The indexes in each of these folders are purged too. Those in the first help to find the rows.
  std::vector<std::string> index_dirs;
  /// Whether only to find the rows and check their files, and change nothing.
  bool dry_run = false;
};

struct EraseReport {
  struct File {
    std::string path;
    int64_t rows = 0;
  };

  /// The files that were rewritten or removed, or that would be in a dry run.
  std::vector<File> files;
  /// How many rows the table had, and how many of them the first search read.
  int64_t table_rows = 0;
  int64_t rows_read = 0;
  int64_t index_folders = 0;
  /// Whether every file was dealt with, and every index folder purged.
  bool is_complete = false;
};

/// Erases the rows. Even if it fails, `report` says what it has done. The process may die at any
/// moment, and a second call then does the rest.
arrow::Status EraseRows(const Database& database, const EraseOptions& options, EraseReport* report);

}  // namespace hayfork
