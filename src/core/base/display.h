// Text that a terminal shows and does not obey.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hayfork {

struct DisplayText {
  std::string text;
  /// In a terminal's columns.
  int64_t width = 0;
};

/// `text` with escapes for what a terminal would act on, and for bytes that are not UTF-8.
/// The characters in `kept` pass as they are.
DisplayText ForDisplay(std::string_view text, std::string_view kept = "");

/// JSON of the same meaning, in which the controls that JSON lets stand in a string are escaped
/// too.
std::string JsonForDisplay(std::string_view json);

}  // namespace hayfork
