// Converts a value that a program passed in to a column's key.

#pragma once

#include <optional>

#include <arrow/result.h>

#include "core/predicate/key.h"
#include "hayfork/value.h"

namespace hayfork {

/// Returns the key of `digits` / 10^`scale` in a column of numbers or floats. Returns nothing
/// unless the column's type holds that number exactly, and SQL would compare the two without
/// rounding or overflow.
std::optional<Key> NumberKey(Int128 digits, int scale, const KeyType& type);

/// Returns the key of `value` in a column, under the same rule. Returns nothing for NULL, and for a
/// value of a different kind than the column's, such as text for a date.
std::optional<Key> ValueKey(const Value& value, const KeyType& type);

/// Returns the key with which a lookup outside SQL finds `value` in `column`. Returns nothing for a
/// value that no row can hold, such as NULL, and fails for one of a different kind than the
/// column's.
arrow::Result<std::optional<Key>> LookupKey(const Value& value, const arrow::Field& column);

}  // namespace hayfork
