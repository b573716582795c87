// Lets an index count only the rows that several ORs of ranges leave together.

#pragma once

#include "core/predicate/predicate.h"

namespace hayfork {

/// Returns `relaxed`, a result of Relax, with the terms of each AND that are ORs of ranges on one
/// field intersected. So `(x < 1 OR x > 2) AND (x < 5 OR x > 6)` becomes one OR of three ranges.
/// The result is relaxed too, and is true of the same rows.
Predicate IntersectRangeTerms(Predicate relaxed);

}  // namespace hayfork
