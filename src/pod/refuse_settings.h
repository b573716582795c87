// Refuses the settings of Spice that Hayfork lacks, where going on without them would change
// answers or lose writes. Each error says what to write instead.

#pragma once

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Checks one item of `datasets`. `spec` is what was parsed from it.
void RefuseDatasetSettings(const Setting& dataset, const DatasetSpec& spec);

void RefuseViewSettings(const Setting& view);

}  // namespace hayfork
