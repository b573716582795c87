#pragma once

#include "core/index/pack/format/section.h"

namespace hayfork::packs {

/// How packs hold a `bloom_ngram_filter` index.
const SectionFormat& StoredNgram();

}  // namespace hayfork::packs
