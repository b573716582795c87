#include <algorithm>
#include <cctype>
#include <random>

#include <fmt/ranges.h>

#include "core/predicate/text_pattern.h"
#include "fuzz/input.h"
#include "fuzz/targets.h"
#include "property/oracle.h"
#include "support/row_oracle.h"

namespace hayfork::fuzz {
namespace {

constexpr char kBetweenTexts = '\x01';

/// The given text, and others that are likely to match: the pattern with some of its characters
/// left out, doubled or in the other case. The fuzzer cannot see into DuckDB's matcher to find any.
std::vector<std::string> TextsFor(std::string_view pattern, std::string_view given) {
  constexpr int kTexts = 48;
  std::vector<std::string> texts = {std::string(given)};
  std::minstd_rand random(given.size() + 1);
  for (int i = 0; i < kTexts; ++i) {
    std::string& text = texts.emplace_back();
    for (size_t at = 0, end = 0; at < pattern.size(); at = end) {
      for (++end; end < pattern.size() && (pattern[end] & 0xC0) == 0x80;) ++end;
      std::string character(pattern.substr(at, end - at));
      const auto first = static_cast<unsigned char>(character[0]);
      const auto chance = random() % 32;
      if (std::ispunct(first) != 0 ? chance > 2 : std::cmp_less(chance, i % 12)) continue;
      if (chance == 31 && std::isalpha(first) != 0) character[0] ^= 'a' ^ 'A';
      text += chance == 30 ? character + character : character;
    }
  }
  return texts;
}

}  // namespace

/// The first piece is `like`, `ilike`, either with a character to escape by, or else the options of
/// a regular expression.
bool Patterns(std::string_view input) {
  static auto& duckdb = *new property::Oracle;  // DuckDB cannot be destroyed at exit
  std::vector<std::string_view> pieces = Pieces(input);
  pieces.resize(3);
  if (!std::ranges::all_of(pieces, IsUtf8) || input.find(kBetweenTexts) != std::string_view::npos) {
    return false;
  }
  std::string_view options = pieces[0];
  const std::string_view pattern = pieces[1];
  const bool ignore_case = options.starts_with("ilike");
  const bool is_like = ignore_case || options.starts_with("like");
  if (is_like) options.remove_prefix(ignore_case ? 5 : 4);
  if (is_like && options.size() > 1) return false;
  const std::optional<char> escape = options.empty() ? std::nullopt : std::optional(options[0]);
  const Predicate predicate = is_like ? LikePredicate({0}, pattern, escape, ignore_case)
                                      : RegexPredicate({0}, pattern, options);

  const std::vector<std::string> texts = TextsFor(pattern, pieces[2]);
  std::vector<Value> parameters = {fmt::format("{}", fmt::join(texts, std::string{kBetweenTexts})),
                                   pattern};
  if (escape) parameters.emplace_back(options);
  const std::string test =
      is_like ? fmt::format("t {}LIKE $2{}", ignore_case ? "I" : "", escape ? " ESCAPE $3" : "")
              : fmt::format("regexp_matches(t, $2{})", escape ? ", $3" : "");
  const auto matches = duckdb.Ask(
      fmt::format("SELECT {} FROM unnest(string_split($1, chr(1))) u(t)", test), parameters);
  if (!matches.ok()) return false;
  for (size_t i = 0; i < texts.size(); ++i) {
    const bool is_match = matches->at(i) == "true";
    Require(Admits(is_match ? predicate : Predicate::Not(predicate), texts[i]),
            "an index would lose \"{}\", for which DuckDB gives {}", texts[i], is_match);
    if (!is_like || ignore_case || escape || !IsPlainLike(pattern)) continue;
    Require(MatchesPlainLike(texts[i], pattern) == is_match, "for \"{}\", DuckDB gives {}",
            texts[i], is_match);
  }
  return true;
}

}  // namespace hayfork::fuzz
