// Escapes text so that a terminal shows it and does not act on it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hayfork {

struct DisplayText {
  std::string text;
  /// How many columns of a terminal the text takes.
  int64_t width = 0;
};

/// Escapes the characters that a terminal would act on, and bytes that are not UTF-8. The
/// characters in `kept` stay as they are.
DisplayText ForDisplay(std::string_view text, std::string_view kept = "");

/// Escapes the control characters that JSON allows in a string. The JSON keeps its meaning.
std::string JsonForDisplay(std::string_view json);

}  // namespace hayfork
