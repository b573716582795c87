#pragma once

#include <optional>
#include <span>

#include "core/predicate/key.h"
#include "hayfork/value.h"
#include "sql/lane/lookup_shape.h"
#include "sql/lane/lookup_text.h"

namespace hayfork {

/// Returns an operand's key in a column. Returns nothing unless DuckDB is sure to compare the
/// column with exactly that value, which rules out NULL, and casts that may round or fail.
std::optional<Key> OperandKey(LookupShape::Operand operand, std::span<const Argument> arguments,
                              std::span<const Value> parameters, const KeyType& column);

/// Returns the count of a LIMIT, or nothing unless DuckDB is sure to read it the same way.
std::optional<int64_t> LimitOf(const Argument& argument, std::span<const Value> parameters);

}  // namespace hayfork
