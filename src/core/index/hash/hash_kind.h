#pragma once

#include "core/index/kind.h"

namespace hayfork {

/// `hash`: finds the rows that hold a key of one or several columns.
const IndexKind& HashKind();

}  // namespace hayfork
