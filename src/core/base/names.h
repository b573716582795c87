// Compares, suggests and quotes names. As in SQL, case is ignored for ASCII letters only.

#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hayfork {

constexpr char AsciiLower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::string AsciiLower(std::string_view text);
std::string AsciiUpper(std::string_view text);

constexpr bool SameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return AsciiLower(x) == AsciiLower(y); });
}

/// Returns `; did you mean "x"?` for the nearest of `known`, or "" if none is near.
std::string DidYouMean(std::string_view name, std::span<const std::string> known);

/// Returns `names` with `_1`, `_2` and so on appended to those that repeat.
std::vector<std::string> DistinctNames(std::vector<std::string> names);

/// Puts `text` between two `quote` characters, and doubles any inside it.
std::string Quote(std::string_view text, char quote);

/// Returns `text` as one word for a POSIX shell, in quotes only if it needs them.
std::string ShellWord(std::string_view text);

}  // namespace hayfork
