#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace hayfork {

/// A literal or a parameter, taken out of a statement.
struct Argument {
  Token token;
  /// For a parameter, its place.
  int parameter = -1;
};

/// A statement apart from its values, so that lookups of different keys share one plan.
struct LookupText {
  /// The tokens, a space after each, with `?` for each argument. A path is none.
  std::string shape;
  /// These point into the statement.
  std::vector<Argument> arguments;
  size_t parameter_count = 0;

  /// False, as early as possible, for a statement with a token that no lookup has.
  bool Read(std::string_view sql);
};

}  // namespace hayfork
