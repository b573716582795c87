#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// How packs hold a `min_max` index.
const SectionFormat& StoredMinMax();

}  // namespace hayfork::packs
