#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// How packs hold a `hash` index.
const SectionFormat& StoredHash();

}  // namespace hayfork::packs
