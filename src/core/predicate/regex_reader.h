#pragma once

#include <optional>
#include <string_view>

#include "core/predicate/regex_literals.h"

namespace hayfork {

struct RegexReading {
  RegexLiterals literals;
  /// Whether any part may ignore case. Taking all of it to do so only widens the result.
  bool ignores_case = false;
  /// Every match starts where the text does, unless an option makes "^" match after a newline.
  bool anchored = false;
};

/// Reads RE2's syntax. Nothing for a pattern that is unfamiliar, malformed, huge or deeply nested.
std::optional<RegexReading> ReadRegex(std::string_view pattern);

}  // namespace hayfork
