#pragma once

#include "pod/setting.h"
#include "pod/spec.h"

namespace hayfork {

/// Parses one item of a pod's `datasets`, without touching any data file.
DatasetSpec ParseDataset(const Setting& dataset);

}  // namespace hayfork
