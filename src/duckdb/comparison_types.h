// Maps DuckDB's types of expression to comparisons and back. `Type` is the ExpressionType of its
// public API or of its internal one, which use the same names.

#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/predicate/predicate.h"

namespace hayfork {

template <typename Type>
inline constexpr std::array<std::pair<Type, Comparison>, 6> kComparisonTypes = {
    {{Type::COMPARE_EQUAL, Comparison::kEqual},
     {Type::COMPARE_NOTEQUAL, Comparison::kNotEqual},
     {Type::COMPARE_LESSTHAN, Comparison::kLess},
     {Type::COMPARE_LESSTHANOREQUALTO, Comparison::kLessEqual},
     {Type::COMPARE_GREATERTHAN, Comparison::kGreater},
     {Type::COMPARE_GREATERTHANOREQUALTO, Comparison::kGreaterEqual}}};

/// Returns nothing for any other type, such as IS DISTINCT FROM.
template <typename Type>
std::optional<Comparison> ComparisonOfType(Type type) {
  for (const auto& [own, comparison] : kComparisonTypes<Type>) {
    if (own == type) return comparison;
  }
  return std::nullopt;
}

template <typename Type>
Type TypeOfComparison(Comparison comparison) {
  using Pair = std::pair<Type, Comparison>;
  return std::ranges::find(kComparisonTypes<Type>, comparison, &Pair::second)->first;
}

}  // namespace hayfork
