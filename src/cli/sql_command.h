// Runs `hayfork sql`, which runs statements or opens a shell.

#pragma once

#include <optional>
#include <string>

#include <arrow/status.h>

namespace hayfork {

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

/// Fails if the options contradict each other. That is a usage error, not a failed job.
arrow::Status CheckSqlOptions(const SqlOptions& options);

arrow::Status RunSqlCommand(const SqlOptions& options);

}  // namespace hayfork
