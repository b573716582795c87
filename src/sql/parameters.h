#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/lexer.h"

namespace hayfork {

/// Gives a statement's parameters their places, as they are met.
class ParameterNumbering {
 public:
  /// From 0. Nothing for `$0`, a huge number, or a mix of named and numbered parameters.
  std::optional<int> PlaceOf(const Token& parameter);

  /// For each place, its name or its number from 1.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  bool named_ = false;
};

}  // namespace hayfork
