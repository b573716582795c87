#pragma once

#include <optional>
#include <string_view>

#include "core/predicate/regex_literals.h"

namespace hayfork {

struct RegexReading {
  RegexLiterals literals;
  /// Whether any part may ignore case. Treating the whole expression so only relaxes the predicate.
  bool ignores_case = false;
  /// Whether every match starts where the text does, unless an option makes "^" match after a
  /// newline.
  bool anchored = false;
};

/// Parses a pattern in RE2's syntax. Returns nothing if it is unfamiliar, malformed, huge or deeply
/// nested.
std::optional<RegexReading> ReadRegex(std::string_view pattern);

}  // namespace hayfork
