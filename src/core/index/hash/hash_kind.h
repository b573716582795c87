#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// Returns the kind `hash`, which finds the rows that hold a key of one or several fields.
const IndexKind& HashKind();

}  // namespace hayfork
