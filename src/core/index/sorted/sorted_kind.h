#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// The kind that keeps an entry for each row, in the order of its fields.
const IndexKind& SortedKind();

}  // namespace hayfork
