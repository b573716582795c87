#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// min_max: each fragment's least and greatest key, and whether it holds NULL.
const IndexKind& MinMaxKind();

}  // namespace hayfork
