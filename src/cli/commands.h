// Declares each command and its options, which main.cc fills in. A command's Check function fails
// if the options contradict each other. That is a usage error, not a failed job.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <arrow/status.h>

#include "core/index/kind.h"
#include "engine/erase/erase.h"

namespace hayfork {

/// `hayfork sql` runs statements, or opens a shell.
/// With neither `sql` nor `file`, statements come from standard input.
struct SqlOptions {
  std::optional<std::string> sql;
  std::string file;
  std::string db;
  bool read_only = false;
  std::string pod;
  std::string index_dir;
  std::string dialect;
  /// If this is empty, the output's extension decides the format.
  std::string format;
  std::string output;
  bool stats = false;
};

arrow::Status CheckSqlOptions(const SqlOptions& options);
arrow::Status RunSqlCommand(const SqlOptions& options);

/// `hayfork index` adds, lists, updates, verifies and drops the indexes of Parquet files.
struct IndexCommand {
  enum Action : uint8_t { kAdd, kList, kUpdate, kVerify, kDrop };

  Action action = kList;
  std::string path;
  std::string index_dir;
  /// The memory for building indexes, as `SET index_memory` takes it.
  std::string memory;
  /// The name of the index to drop or to add.
  std::string name;

  /// The indexes to add. Each is a kind and its columns, as in `a` or `a,b`.
  std::vector<std::pair<const IndexKind*, std::string>> indexes;
  /// Each `name=value` goes to those of the new indexes that have such a parameter.
  std::vector<std::string> parameters;
  int64_t fragment_rows = 0;

  bool skip_unreadable = false;

  /// A condition on partition columns, which limits an update to some of the files.
  std::string where;
  bool rehash = false;
  bool purge = false;
  bool watch = false;
  double interval_seconds = 5;

  std::string format = "table";
};

arrow::Status CheckIndexCommand(const IndexCommand& command);
arrow::Status RunIndexCommand(const IndexCommand& command);

/// `hayfork advise` samples Parquet files and suggests indexes.
struct AdviseOptions {
  std::string path;
  /// The path of a file of SQL queries to suggest indexes for, or empty.
  std::string queries;
  std::string index_dir;
  std::string format = "table";
};

arrow::Status RunAdviseCommand(const AdviseOptions& options);

/// `hayfork erase` removes rows from Parquet files and their indexes.
struct EraseCommand {
  EraseOptions options;
  std::string format = "table";
};

/// Erases the rows, and prints the files that it has changed even if it fails part of the way.
arrow::Status RunEraseCommand(const EraseCommand& command);

/// `hayfork check` fails if rows of the database folder `db` are damaged. A damaged index gives
/// only a warning.
arrow::Status RunCheckCommand(const std::string& db);

/// `hayfork backup` copies the database folder `db` to `target`.
arrow::Status RunBackupCommand(const std::string& db, const std::string& target);

/// `hayfork demo` times lookups on two generated tables of `rows` rows, with and without indexes.
/// It fails if a lookup's two answers differ.
arrow::Status RunDemoCommand(int64_t rows);

}  // namespace hayfork
