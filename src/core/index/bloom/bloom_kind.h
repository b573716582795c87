#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// Returns the kind `bloom_filter`, which keeps a Bloom filter of each fragment's keys.
const IndexKind& BloomKind();

}  // namespace hayfork
