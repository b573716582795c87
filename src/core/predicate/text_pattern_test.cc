#include "core/predicate/text_pattern.h"

#include <random>

#include <fmt/ranges.h>

#include "support/arrow_data.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

/// Needles as they are, after "~" if they ignore case.
std::string Show(const Predicate& wide) {
  if (wide.is_true()) return "any row";
  if (wide.kind != Predicate::kCondition) {
    std::vector<std::string> parts(wide.children.size());
    std::ranges::transform(wide.children, parts.begin(), Show);
    return fmt::format("({})", fmt::join(parts, wide.kind == Predicate::kAnd ? " & " : " | "));
  }
  const Condition& condition = wide.condition;
  if (condition.test == Condition::kIsNotNull) return "any text";
  if (condition.test == Condition::kIn) return "=" + condition.keys[0];
  if (condition.test == Condition::kRange) return "^" + condition.lower->key;
  return (condition.ignore_case ? "~" : "") + condition.needle;
}

std::string Like(std::string_view pattern, std::optional<char> escape = {}, bool ilike = false) {
  return Show(Relax(LikePredicate({}, pattern, escape, ilike)));
}

std::string Regex(std::string_view pattern, std::string_view options = "") {
  return Show(Relax(RegexPredicate({}, pattern, options)));
}

TEST(LikePredicate, RequiresEveryLiteral) {
  EXPECT_EQ(Like("ab"), "=ab");
  EXPECT_EQ(Like("ab%"), "(^ab & ab)");
  EXPECT_EQ(Like("ab_cd%%é"), "(^ab & ab & cd & é)");
  EXPECT_EQ(Like("ab%cd", {}, true), "(~ab & ~cd)");
  EXPECT_EQ(Like("_%"), "any text");
}

TEST(LikePredicate, EscapesAsDuckDbDoes) {
  EXPECT_EQ(Like("%\\tmp\\%"), "\\tmp\\");
  EXPECT_EQ(Like("%5!%!!!é%", '!'), "5%!é");
  EXPECT_EQ(Like("a%%%_", '%'), "=a%_");
  EXPECT_EQ(Like("%aK%b", 'k'), "(aK & b)");
  EXPECT_EQ(Like("%aK%b", 'k', true), "~a%b");
  EXPECT_EQ(Like("%a\u212A%bk_", 'K', true), "~a%b_");
  EXPECT_EQ(Like("%abc!", '!'), "any row");
}

TEST(TextPattern, NegationKeepsEveryTextThatMayFailAndNoNull) {
  for (const Predicate& match :
       {LikePredicate({}, "ab_", {}, false), LikePredicate({}, "ab%c", {}, false),
        LikePredicate({}, "ab%", {}, true), LikePredicate({}, "_", {}, false),
        RegexPredicate({}, "ab$", ""), RegexPredicate({}, "ab", "l")}) {
    EXPECT_TRUE(Admits(Predicate::Not(match), "abxy"));
    EXPECT_FALSE(Admits(Predicate::Not(match), std::nullopt));
    EXPECT_FALSE(Admits(match, std::nullopt));
  }
  EXPECT_FALSE(Admits(Predicate::Not(LikePredicate({}, "ab%", {}, false)), "abxy"));
}

TEST(RegexPredicate, FindsRequiredLiterals) {
  const std::pair<const char*, const char*> cases[] = {
      {"colou?r", "(colour | color)"},
      {"^time(out|d out)\\b.*db",
       "((timeout | timed out) & db & ((^timeout & timeout) | (^timed out & timed out)))"},
      {"^*ab", "ab"},
      {"^ab|cd", "(ab | cd)"},
      {"(?m)^ab", "ab"},
      {"ab+c", "(ab & bc)"},
      {"a東*b京{0,2}c", "(a & b & c)"},
      {"x(ab){2}y{2,}?z", "(xababyy & yyz)"},
      {"ab\\d+|(?P<n>cd).ef", "(ab | (cd & ef))"},
      {"ab|c*", "any text"},
      {"a[]-]b", "(a]b | a-b)"},
      {"a[^]b]c[[:alpha:]|]d\\p{Greek}e\\pLf[0-9]", "(a & c & d & e & f)"},
      {"\\x41\\x{e9}\\1012\\.\\t", "AéA2.\t"},
      {"\\Qa.*\\E?b", "(a.*b | a.b)"},
      {"ab(?s)*c\\Q\\E*", "a"},
      {"a{,2}b{01}", "a{,2}b{01}"},
      {"ab(?i:cd)", "~abcd"},
      {"(?s-i)ab", "ab"}};
  for (const auto& [pattern, required] : cases) EXPECT_EQ(Regex(pattern), required) << pattern;
}

TEST(RegexPredicate, FollowsOptions) {
  EXPECT_EQ(Regex("ab", "ci"), "~ab");
  EXPECT_EQ(Regex("ab", "i sc"), "ab");
  EXPECT_EQ(Regex("(a|b", "li"), "~(a|b");
  EXPECT_EQ(Regex("ab", "x"), "any row");
}

TEST(RegexPredicate, RequiresNothingOfWhatItCannotRead) {
  for (const char* pattern : {"ab(", "ab)", "ab[c", "ab\\", "ab\\1", "ab\\Z", "ab**", "*ab",
                              "ab(?=c)", "ab{2,1}", "ab{1001}", "ab[z-a]", "ab\\x4", "ab\xE2"}) {
    EXPECT_EQ(Regex(pattern), "any row") << pattern;
  }
  EXPECT_EQ(Regex(std::string(20000, '(') + "ab" + std::string(20000, ')')), "any row");
}

TEST(RegexPredicate, StaysSmall) {
  EXPECT_LT(Regex("(((ab|cd){1000}){1000}){1000}").size(), 2000);
  std::string choices;
  for (int i = 0; i < 100; ++i) choices += "[ab]";
  EXPECT_LT(Regex(choices).size(), 10 * choices.size());
}

/// A pattern and one text that it matches.
struct Example {
  std::string pattern;
  std::string text;
};

Example RandomExample(std::mt19937_64& random, int depth) {
  static const Example kAtoms[] = {{"a", "a"},    {"b", "b"},      {"é", "é"},     {".", "x"},
                                   {"[ab]", "b"}, {"[^a]", "c"},   {"\\d", "7"},   {"\\.", "."},
                                   {"()", ""},    {"(?i:s)", "ſ"}, {"[a-dé]", "é"}};
  if (depth == 0) return kAtoms[random() % std::size(kAtoms)];
  const Example a = RandomExample(random, depth - 1);
  const Example b = RandomExample(random, static_cast<int>(random() % depth));
  switch (random() % 5) {
    case 0:
      return {'(' + a.pattern + '|' + b.pattern + ')', random() % 2 == 0 ? a.text : b.text};
    case 1: {
      const uint64_t min = random() % 3;
      const uint64_t max = min + random() % 3;
      Example repeat{fmt::format("({}){{{},{}}}", a.pattern, min, max)};
      for (uint64_t n = min + random() % (max - min + 1); n > 0; --n) repeat.text += a.text;
      return repeat;
    }
    case 2:
      return {b.pattern + a.pattern, b.text + a.text};
    default:
      return {a.pattern + b.pattern, a.text + b.text};
  }
}

TEST(RegexPredicate, AdmitsEveryMatch) {
  std::mt19937_64 random(1);
  int selective = 0;
  for (int i = 0; i < 3000; ++i) {
    const auto [pattern, text] = RandomExample(random, 1 + i % 6);
    const Predicate match = RegexPredicate({}, pattern, "");
    ASSERT_TRUE(Admits(match, text)) << pattern << " on " << text;
    selective += Admits(match, "") ? 0 : 1;
  }
  EXPECT_GT(selective, 1500);
}

}  // namespace
}  // namespace hayfork
