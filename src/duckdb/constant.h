#pragma once

#include <optional>

#include "core/predicate/key.h"
#include "duckdb/errors.h"

namespace hayfork {

/// A DuckDB value other than NULL, encoded as the indexes encode their keys.
struct Constant {
  KeyType type;
  Key key;
  /// The value in its type's units, for an exact number, date or timestamp that is finite and fits.
  std::optional<Int128> count;
  /// The value, if it is a float.
  double real = 0;
};

/// Returns the key type of a column that DuckDB sees as `type`, or nothing if it cannot be indexed.
std::optional<KeyType> KeyTypeOf(const duck::LogicalType& type);

/// Encodes a value that is not NULL. Returns nothing if its type has no keys.
std::optional<Constant> ReadConstant(const duck::Value& value);

}  // namespace hayfork
