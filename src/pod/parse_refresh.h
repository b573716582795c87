#pragma once

#include <arrow/result.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Parses a dataset's settings for refresh and retention.
arrow::Result<RefreshSpec> ParseRefresh(const Setting& dataset, bool accelerated);

}  // namespace hayfork
