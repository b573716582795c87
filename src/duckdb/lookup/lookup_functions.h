// Lists the scalar functions and operators that a lookup may apply to its arguments.

#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/names.h"
#include "duckdb/lookup/lookup_query.h"

namespace hayfork {

/// None of these is a macro, which could hide a cast of its argument.
struct LookupFunction {
  std::string_view name;
  /// The form of an operand that is a call of it, or kPlain if a call is no operand.
  LookupOperand::Form form = LookupOperand::kPlain;
};

inline constexpr auto kLookupFunctions = std::to_array<LookupFunction>({
    {"lower", LookupOperand::kLower},
    {"ip", LookupOperand::kIp},
    {"unhex", LookupOperand::kUnhex},
    {"from_hex", LookupOperand::kUnhex},
    {"row"},
    {"list_value"},
    {"unnest"},
    {"~~"},
    {"!~~"},
    {"||"},
});

/// Returns null if the list has no function of that name.
inline const LookupFunction* FindLookupFunction(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kLookupFunctions, [&](const LookupFunction& each) { return SameName(each.name, name); });
  return found != kLookupFunctions.end() ? found : nullptr;
}

}  // namespace hayfork
