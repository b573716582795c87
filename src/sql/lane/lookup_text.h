#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace hayfork {

/// A literal or a parameter, taken out of a statement.
struct Argument {
  Token token;
  /// A parameter's position among the parameters, or -1 for a literal.
  int parameter = -1;
};

/// A statement with its values taken out, so that lookups of different keys share one plan.
struct LookupText {
  std::string_view sql;
  /// The tokens, each followed by a space, with `?` for each argument. A quoted path after FROM or
  /// JOIN is not an argument.
  std::string shape;
  /// These point into the statement's text.
  std::vector<Argument> arguments;
  size_t parameter_count = 0;

  /// Reads a statement. Returns false as soon as it meets a token that no lookup has.
  bool Read(std::string_view statement);
};

/// Says why a shape cannot be a lookup, or returns "" if it may be one. This spares most other
/// queries a second binding.
std::string WhyNoLookup(std::string_view shape);

}  // namespace hayfork
