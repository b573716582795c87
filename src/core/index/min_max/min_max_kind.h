#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// The `min_max` kind keeps each fragment's least and greatest key, and whether it holds NULL.
const IndexKind& MinMaxKind();

}  // namespace hayfork
