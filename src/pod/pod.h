#pragma once

#include <arrow/status.h>

#include "hayfork/database.h"

namespace hayfork {

/// Loads the datasets and views of `options.pod` into `database`, reporting through the options'
/// callbacks. After an error the database holds part of the pod, and is to be dropped.
arrow::Status LoadPod(const DatabaseOptions& options, const Database& database);

}  // namespace hayfork
