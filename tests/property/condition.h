// Random WHERE clauses.

#pragma once

#include <string>
#include <vector>

#include "hayfork/value.h"
#include "property/random.h"
#include "property/shape.h"

namespace hayfork::property {

struct Condition {
  std::string sql;
  /// For $1, $2, ...: each a 64-bit integer, a double or a string.
  std::vector<Value> parameters;
  /// The comparisons that AND, OR and NOT combine. Every parameter is in one of them.
  std::vector<std::string> leaves;
};

/// Any mix of the comparisons that indexes serve, and of ones that look like them.
Condition DrawCondition(Random& random, const Shape& shape);

/// A conjunction that pins the columns of a hash index, if there is one, as the lookup lane takes.
Condition DrawLookup(Random& random, const Shape& shape);

}  // namespace hayfork::property
