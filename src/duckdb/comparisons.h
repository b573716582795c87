#pragma once

#include <optional>
#include <vector>

#include "core/predicate/predicate.h"
#include "duckdb/constant.h"
#include "duckdb/time_functions.h"

namespace hayfork {

/// A cast or a TimeFunction, which keeps the order of its arguments, or nearly so.
struct Conversion {
  KeyType argument;
  /// Absent for a cast.
  std::optional<TimeFunction> function;
};

/// An expression that is a field, perhaps in a wrapper through which an index can still judge it.
struct Operand {
  enum Wrapper : uint8_t {
    kNone,
    kCast,         ///< a single cast
    kConversions,  ///< any other chain of casts and functions of time
    kCaseChange,
    kStart,  ///< the first characters of a text
  };

  FieldRef field;
  KeyType type;
  Wrapper wrapper = kNone;
  /// For kConversions, these are the conversions, the innermost first.
  std::vector<Conversion> conversions;
  /// For kStart, this is how many characters are taken.
  int64_t characters = 0;

  bool is_plain_text() const { return wrapper == kNone && type.family == KeyType::kText; }
};

/// Returns the predicate for `operand comparison value`. Casts of times use `factory`'s time zone.
Predicate TranslateComparison(const Operand& operand, Comparison comparison,
                              const duck::Value& value, duck::Factory& factory);

}  // namespace hayfork
