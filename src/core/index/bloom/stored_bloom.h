#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// Returns the format in which packs store a `bloom_filter` index.
const SectionFormat& StoredBloom();

}  // namespace hayfork::packs
