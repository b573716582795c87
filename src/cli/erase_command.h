// Runs `hayfork erase`, which removes rows from Parquet files and their indexes.

#pragma once

#include <string>

#include <arrow/status.h>

#include "engine/erase/erase.h"

namespace hayfork {

struct EraseCommand {
  EraseOptions options;
  std::string format = "table";
};

/// Fails if the condition is not one expression. That is a usage error, not a failed job.
arrow::Status CheckEraseCommand(const EraseCommand& command);

/// Erases the rows, and prints the files that it has changed even if it fails part of the way.
arrow::Status RunEraseCommand(const EraseCommand& command);

}  // namespace hayfork
