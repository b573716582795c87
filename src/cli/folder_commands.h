// Runs `hayfork check` and `hayfork backup`, which work on a whole database folder.

#pragma once

#include <string>

#include <arrow/status.h>

namespace hayfork {

struct FolderCommand {
  std::string db;
  std::string target;
};

/// Fails if rows are damaged. A damaged index gives only a warning.
arrow::Status RunCheckCommand(const FolderCommand& command);

arrow::Status RunBackupCommand(const FolderCommand& command);

}  // namespace hayfork
