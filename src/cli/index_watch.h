// Runs `hayfork index update --watch`.

#pragma once

#include <arrow/status.h>

#include "cli/index_command.h"
#include "core/index/pack/maintenance.h"
#include "hayfork/database.h"

namespace hayfork {

/// Updates the indexes at intervals until Ctrl-C. Only a failure of the first update is an error.
arrow::Status WatchFiles(const Database& database, const IndexCommand& command);

void PrintUpdate(const UpdateSummary& done, double elapsed_us);

}  // namespace hayfork
