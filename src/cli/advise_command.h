// Runs `hayfork advise`, which samples Parquet files and suggests indexes.

#pragma once

#include <string>

#include <arrow/status.h>

namespace hayfork {

struct AdviseOptions {
  std::string path;
  /// The path of a file of SQL queries to suggest indexes for, or empty.
  std::string queries;
  std::string index_dir;
  std::string format = "table";
};

arrow::Status RunAdviseCommand(const AdviseOptions& options);

}  // namespace hayfork
