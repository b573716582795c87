// Refuses the settings of Spice that Hayfork lacks, where going on without them would change
// answers or lose writes. Each error says what to write instead.

#pragma once

#include <arrow/status.h>

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Checks one item of `datasets`. `spec` is what was parsed from it.
arrow::Status RefuseDatasetSettings(const Setting& dataset, const DatasetSpec& spec);

arrow::Status RefuseViewSettings(const Setting& view);

}  // namespace hayfork
