#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// Returns the format in which packs store a `hash` index.
const SectionFormat& StoredHash();

}  // namespace hayfork::packs
