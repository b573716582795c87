// Lets an index on `lower(x)` or `ip(x)` serve conditions on x, and an index on x those on
// `lower(x)`.

#pragma once

#include <span>

#include "core/predicate/predicate.h"

namespace hayfork {

/// Returns `relaxed`, a result of Relax, with each condition joined by those that it implies on the
/// `indexed` fields. The result is relaxed too, and is true of the same rows.
Predicate AddImpliedConditions(Predicate relaxed, std::span<const FieldRef> indexed);

}  // namespace hayfork
