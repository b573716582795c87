// `hayfork erase`

#pragma once

#include <string>

#include <arrow/status.h>

#include "engine/erase/erase.h"

namespace hayfork {

struct EraseCommand {
  EraseOptions options;
  std::string format = "table";
};

/// Fails if the condition is not one expression, which is a wrong call and not a failed job.
arrow::Status CheckEraseCommand(const EraseCommand& command);

/// Prints the files that it has changed, also when it fails part of the way.
arrow::Status RunEraseCommand(const EraseCommand& command);

}  // namespace hayfork
