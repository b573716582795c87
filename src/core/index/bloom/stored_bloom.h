#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// How packs hold a `bloom_filter` index.
const SectionFormat& StoredBloom();

}  // namespace hayfork::packs
