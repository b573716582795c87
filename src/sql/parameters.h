#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hayfork/value.h"
#include "sql/lexer.h"

namespace hayfork {

/// Assigns a position to each of a statement's parameters, in the order in which they are met.
class ParameterNumbering {
 public:
  /// Returns the parameter's position, from 0. Returns nothing for `$0`, a huge number, or a mix of
  /// named and numbered parameters.
  std::optional<int> PlaceOf(const Token& parameter);

  /// Returns the name of the parameter at each position, or else its number from 1.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  bool named_ = false;
};

/// Returns the value of a numbered parameter such as `$1`, or null for any other token.
const Value* ParameterAt(const Token& token, std::span<const Value> parameters);

}  // namespace hayfork
