// From a value that a program gave to a column's key.

#pragma once

#include <optional>

#include <arrow/result.h>

#include "core/predicate/key.h"
#include "hayfork/value.h"

namespace hayfork {

/// The key of `digits` / 10^`scale` in a column of numbers or floats. Nothing unless the column's
/// type holds that number exactly, and SQL would compare the two without rounding or overflow.
std::optional<Key> NumberKey(Int128 digits, int scale, const KeyType& type);

/// The key of `value` in a column, under the same rule. Nothing for NULL, and for a value of
/// another kind than the column's, such as text for a date.
std::optional<Key> ValueKey(const Value& value, const KeyType& type);

/// The key under which a program finds `value` in `column`, outside SQL. Nothing for a value that
/// no row can hold, such as NULL, and an error for one of another kind than the column's.
arrow::Result<std::optional<Key>> LookupKey(const Value& value, const arrow::Field& column);

}  // namespace hayfork
