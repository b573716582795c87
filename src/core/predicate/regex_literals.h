#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/predicate/predicate.h"

namespace hayfork {

/// Describes the literal text that every match of a regular expression contains. It is built up
/// from the expression's parts, and its size stays in proportion to the expression's.
class RegexLiterals {
 public:
  /// A list of alternatives, of which at least one occurs.
  using Strings = std::vector<std::string>;

  /// The most alternatives that are kept for joining with the neighbouring parts.
  static constexpr size_t kMaxStrings = 16;

  /// Describes a part that matches exactly `strings`, of which there are from 1 to kMaxStrings.
  static RegexLiterals OneOf(Strings strings);
  /// Describes a part that consumes no text, such as an anchor.
  static RegexLiterals Empty() { return OneOf({""}); }
  static RegexLiterals Anything() { return {}; }
  static RegexLiterals Either(std::vector<RegexLiterals> branches);

  void Append(RegexLiterals next);
  /// Repeats the part from `min` to `max` times. Without `max` there is no upper limit.
  void Repeat(int min, std::optional<int> max);

  /// Returns a predicate that is true of any text that starts with a match.
  Predicate RequiredStart(const FieldRef& field) const;

  /// Returns a predicate that is true of any text that contains a match.
  Predicate Required(const FieldRef& field, bool ignore_case) const;

 private:
  /// Whether every match equals one of `heads_`. The other members are then unused.
  bool exact_ = false;
  /// A match starts with one of `heads_`, ends with one of `tails_`, and satisfies all of `inner_`.
  Strings heads_ = {""};
  Strings tails_ = {""};
  std::vector<Predicate> inner_;
};

struct RegexReading {
  RegexLiterals literals;
  /// Whether any part may ignore case. Treating the whole expression so only relaxes the predicate.
  bool ignores_case = false;
  /// Whether every match starts where the text does, unless an option makes "^" match after a
  /// newline.
  bool anchored = false;
};

/// Parses a pattern in RE2's syntax. Returns nothing if it is unfamiliar, malformed, huge or deeply
/// nested. It is defined in regex_reader.cc.
std::optional<RegexReading> ReadRegex(std::string_view pattern);

}  // namespace hayfork
