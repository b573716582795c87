#pragma once

#include "index/kind.h"

namespace hayfork {

/// bloom_filter: a Bloom filter of each fragment's keys.
const IndexKind& BloomKind();

}  // namespace hayfork
