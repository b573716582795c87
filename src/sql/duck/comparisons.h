#pragma once

#include <optional>

#include "predicate/predicate.h"
#include "sql/duck/constant.h"

namespace hayfork {

/// An expression that is a column, perhaps under one cast or a change of case.
struct Operand {
  enum Wrapper : uint8_t { kNone, kCast, kCaseChange };

  FieldRef field;
  KeyType type;
  Wrapper wrapper = kNone;

  bool is_plain_text() const { return wrapper == kNone && type.family == KeyType::kText; }
};

/// `operand comparison value`. Casts of times go by `factory`'s time zone.
Predicate TranslateComparison(const Operand& operand, Comparison comparison,
                              const duck::Value& value, duck::Factory& factory);

}  // namespace hayfork
