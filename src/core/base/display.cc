#include "core/base/display.h"

#include <algorithm>

#include <fmt/format.h>
#include <utf8proc.h>

namespace hayfork {
namespace {

/// Controls, line separators, and the marks that reorder the text around them.
bool IsControl(int32_t c) {
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

std::string EscapeControl(int32_t c) {
  if (c == '\n') return "\\n";
  if (c == '\r') return "\\r";
  if (c == '\t') return "\\t";
  return c < 0x80 ? fmt::format("\\x{:02x}", c) : fmt::format("\\u{:04x}", c);
}

}  // namespace

DisplayText ForDisplay(std::string_view text, std::string_view kept) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return {std::string(text), std::ssize(text)};
  }
  DisplayText shown;
  while (!text.empty()) {
    int32_t c = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &c);
    if (length > 0 && (!IsControl(c) || kept.find(text.front()) != std::string_view::npos)) {
      shown.text += text.substr(0, length);
      shown.width += utf8proc_charwidth(c);
    } else {
      const std::string escape = length > 0
                                     ? EscapeControl(c)
                                     : fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
      shown.text += escape;
      shown.width += std::ssize(escape);
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

std::string JsonForDisplay(std::string_view json) {
  std::string shown;
  while (!json.empty()) {
    int32_t c = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(json.data()), std::ssize(json), &c);
    if (length > 0 && (c < ' ' || !IsControl(c))) {
      shown += json.substr(0, length);
    } else {
      shown += fmt::format("\\u{:04x}", length > 0 ? c : 0xFFFD);
    }
    json.remove_prefix(length > 0 ? length : 1);
  }
  return shown;
}

}  // namespace hayfork
