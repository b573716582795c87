#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// bloom_filter: a Bloom filter of each fragment's keys.
const IndexKind& BloomKind();

}  // namespace hayfork
