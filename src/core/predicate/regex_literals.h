#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/predicate/predicate.h"

namespace hayfork {

/// The literal text that every match of a regular expression holds, built up from its parts.
/// Its size stays in proportion to the expression's.
class RegexLiterals {
 public:
  /// Alternatives, of which at least one holds.
  using Strings = std::vector<std::string>;

  /// How many alternatives are carried along, to be joined with their neighbours.
  static constexpr size_t kMaxStrings = 16;

  /// Matches one of `strings`, of which there are from 1 to kMaxStrings, and nothing else.
  static RegexLiterals OneOf(Strings strings);
  /// Matches without taking any text, as an anchor does.
  static RegexLiterals Empty() { return OneOf({""}); }
  static RegexLiterals Anything() { return {}; }
  static RegexLiterals Either(std::vector<RegexLiterals> branches);

  void Append(RegexLiterals next);
  /// Without `max`, any number of times from `min`.
  void Repeat(int min, std::optional<int> max);

  /// True of any text that starts with a match.
  Predicate RequiredStart(const FieldRef& field) const;

  /// True of any text that holds a match.
  Predicate Required(const FieldRef& field, bool ignore_case) const;

 private:
  /// A match is one of `heads_`, whole. The other members are then unused.
  bool exact_ = false;
  /// A match starts with one of `heads_`, ends with one of `tails_`, and satisfies all of `inner_`.
  Strings heads_ = {""};
  Strings tails_ = {""};
  std::vector<Predicate> inner_;
};

}  // namespace hayfork
