#pragma once

#include "core/predicate/predicate.h"
#include "duckdb/constant.h"
#include "duckdb/time_functions.h"

namespace hayfork {

/// An expression that is a column, perhaps under one cast, a change of case or a function of time.
struct Operand {
  enum Wrapper : uint8_t { kNone, kCast, kCaseChange, kTimeFunction };

  FieldRef field;
  KeyType type;
  Wrapper wrapper = kNone;
  /// The function, for kTimeFunction.
  TimeFunction function;

  bool is_plain_text() const { return wrapper == kNone && type.family == KeyType::kText; }
};

/// Returns the predicate for `operand comparison value`. Casts of times use `factory`'s time zone.
Predicate TranslateComparison(const Operand& operand, Comparison comparison,
                              const duck::Value& value, duck::Factory& factory);

}  // namespace hayfork
