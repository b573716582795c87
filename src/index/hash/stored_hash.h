#pragma once

#include "index/pack/format/section.h"

namespace hayfork::packs {

/// How packs hold a `hash` index.
const SectionFormat& StoredHash();

}  // namespace hayfork::packs
