#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// Returns the kind `bloom_ngram_filter`, which keeps Bloom filters of the n-grams in each
/// fragment's text.
const IndexKind& NgramKind();

}  // namespace hayfork
