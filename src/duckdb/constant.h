#pragma once

#include <optional>

#include "core/predicate/key.h"
#include "duckdb/errors.h"

namespace hayfork {

/// A DuckDB value that is not NULL, in the indexes' terms.
struct Constant {
  KeyType type;
  Key key;
  /// For a number, a date or a timestamp that is finite and fits.
  std::optional<Int128> count;
  /// For a float.
  double real = 0;
};

/// The key type of a column that DuckDB sees as `type`; nothing for one that is not indexed.
std::optional<KeyType> KeyTypeOf(const duck::LogicalType& type);

/// Nothing for a value of such a type.
std::optional<Constant> ReadConstant(const duck::Value& value);

}  // namespace hayfork
