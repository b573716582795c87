#include "core/predicate/text_pattern.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/names.h"
#include "core/predicate/find_bytes.h"
#include "core/predicate/fold_case.h"
#include "core/predicate/regex_literals.h"

namespace hayfork {
namespace {

/// A match that implies `required`. Any text may fail to match; NULL neither matches nor fails.
Predicate MatchRequiring(const FieldRef& field, Predicate required) {
  return Predicate::Approximate(
      required.is_true() ? Predicate::IsNotNull(field) : std::move(required),
      Predicate::IsNotNull(field));
}

struct LikeParts {
  /// The text before, between and after the wildcards; some of it empty.
  std::vector<std::string> literals = {""};
  bool has_underscore = false;
};

/// Returns nothing for a pattern that ends in its escape character.
std::optional<LikeParts> SplitLike(std::string_view pattern, std::optional<char> escape) {
  LikeParts parts;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == escape) {
      if (++i == pattern.size()) return std::nullopt;
      parts.literals.back() += pattern[i];
    } else if (pattern[i] == '%' || pattern[i] == '_') {
      parts.has_underscore |= pattern[i] == '_';
      parts.literals.emplace_back();
    } else {
      parts.literals.back() += pattern[i];
    }
  }
  return parts;
}

/// ILIKE looks for its escape character only after lowering both it and the pattern.
std::optional<LikeParts> SplitIlike(std::string_view pattern, std::optional<char> escape) {
  return SplitLike(LowerCase(pattern), escape ? std::optional(AsciiLower(*escape)) : std::nullopt);
}

}  // namespace

Predicate LikePredicate(const FieldRef& field, std::string_view pattern, std::optional<char> escape,
                        bool ignore_case) {
  if (escape && static_cast<uint8_t>(*escape) >= 0x80) return Predicate::Unknown();
  std::optional<LikeParts> parts =
      ignore_case && escape ? SplitIlike(pattern, escape) : SplitLike(pattern, escape);
  if (!parts) return Predicate::Unknown();
  std::vector<std::string>& literals = parts->literals;

  std::vector<Predicate> required;
  if (!ignore_case) {
    if (literals.size() == 1) return Predicate::Compare(field, Comparison::kEqual, literals[0]);
    const std::string prefix = std::exchange(literals[0], "");
    if (!parts->has_underscore && std::ranges::all_of(literals, &std::string::empty)) {
      return Predicate::StartsWith(field, prefix);
    }
    if (!prefix.empty()) required.push_back(Predicate::StartsWith(field, prefix));
  }
  for (std::string& literal : literals) {
    if (literal.empty()) continue;
    required.push_back(Predicate::Contains(field, std::move(literal), ignore_case));
  }
  return MatchRequiring(field, Predicate::And(std::move(required)));
}

Predicate LowerCaseRequiredBy(const FieldRef& field, std::string_view pattern,
                              std::optional<char> escape) {
  if (field.is_computed() || (escape && static_cast<uint8_t>(*escape) >= 0x80)) {
    return Predicate::True();
  }
  const std::optional<LikeParts> parts = SplitIlike(pattern, escape);
  if (!parts) return Predicate::True();
  const FieldRef lowered = field.Through(FieldStep::kLower);
  const std::string& start = parts->literals.front();
  if (parts->literals.size() == 1) return Predicate::Compare(lowered, Comparison::kEqual, start);
  return start.empty() ? Predicate::True() : Predicate::PrefixRange(lowered, start);
}

bool IsPlainLike(std::string_view pattern) {
  return pattern.find_first_of(std::string_view("_\0", 2)) == std::string_view::npos;
}

bool MatchesPlainLike(std::string_view text, std::string_view pattern) {
  const size_t first = pattern.find('%');
  if (first == std::string_view::npos) return text == pattern;
  const size_t last = pattern.rfind('%');
  const std::string_view tail = pattern.substr(last + 1);
  if (!text.starts_with(pattern.substr(0, first))) return false;
  text.remove_prefix(first);
  if (!text.ends_with(tail)) return false;
  text.remove_suffix(tail.size());
  for (size_t at = first; at < last;) {
    const size_t next = pattern.find('%', at + 1);
    const std::string_view literal = pattern.substr(at + 1, next - at - 1);
    at = next;
    if (literal.empty()) continue;
    const char* found = FindBytes(text, literal);
    if (found == nullptr) return false;
    text.remove_prefix(found - text.data() + literal.size());
  }
  return true;
}

Predicate RegexPredicate(const FieldRef& field, std::string_view pattern,
                         std::string_view options) {
  if (options.find_first_not_of("cilmnps \t\n") != std::string_view::npos) {
    return Predicate::Unknown();
  }
  const size_t last_case = options.find_last_of("ci");
  const bool ignore_case = last_case != std::string_view::npos && options[last_case] == 'i';
  if (options.find('l') != std::string_view::npos) {
    return Predicate::Contains(field, std::string(pattern), ignore_case);
  }
  const std::optional<RegexReading> reading = ReadRegex(pattern);
  if (!reading) return Predicate::Unknown();
  const bool any_case = ignore_case || reading->ignores_case;
  Predicate required = reading->literals.Required(field, any_case);
  if (reading->anchored && !any_case && options.find_first_of("mnp") == std::string_view::npos) {
    Predicate start = reading->literals.RequiredStart(field);
    if (!start.is_true()) required.children.push_back(std::move(start));
  }
  return MatchRequiring(field, std::move(required));
}

}  // namespace hayfork
