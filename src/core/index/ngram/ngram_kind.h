#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// bloom_ngram_filter: Bloom filters of the short runs of bytes in each fragment's text.
const IndexKind& NgramKind();

}  // namespace hayfork
