// Parses a regular expression into its RegexLiterals.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <utf8proc.h>

#include "core/base/names.h"
#include "core/predicate/regex_literals.h"

namespace hayfork {
namespace {

constexpr size_t kMaxPatternBytes = 64 << 10;
constexpr int kMaxDepth = 32;
/// RE2's own limit.
constexpr int kMaxRepeat = 1000;
/// A class of more characters says too little to be worth its alternatives.
constexpr size_t kMaxClassSize = 4;

std::string Encode(int32_t point) {
  uint8_t bytes[4];
  return {bytes, bytes + utf8proc_encode_char(point, bytes)};
}

RegexLiterals Character(int32_t point) { return RegexLiterals::OneOf({Encode(point)}); }

/// Recursive descent. A failure empties the input, which ends every loop.
class Reader {
 public:
  explicit Reader(std::string_view pattern)
      : rest_(pattern), anchored_(pattern.starts_with('^') || pattern.starts_with("\\A")) {}

  std::optional<RegexReading> Read() {
    RegexLiterals literals = Alternation(0);
    if (failed_ || !rest_.empty()) return std::nullopt;
    return RegexReading{std::move(literals), ignores_case_, anchored_};
  }

 private:
  void Fail() {
    failed_ = true;
    rest_ = {};
  }

  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// Takes a backslash and one of `letters`.
  bool TakeEscape(std::string_view letters) {
    if (rest_.size() < 2 || rest_[0] != '\\' || letters.find(rest_[1]) == letters.npos)
      return false;
    rest_.remove_prefix(2);
    return true;
  }

  void SkipPast(std::string_view end) {
    const size_t at = rest_.find(end);
    if (at == rest_.npos) return Fail();
    rest_.remove_prefix(at + end.size());
  }

  /// Takes as many digits as there are, up to `max_digits`.
  std::optional<int> Number(int base, size_t min_digits, size_t max_digits) {
    const char* first = std::to_address(rest_.begin());
    uint32_t value = 0;
    const auto [end, error] =
        std::from_chars(first, first + std::min(max_digits, rest_.size()), value, base);
    if (error != std::errc() || end < first + min_digits) return std::nullopt;
    rest_.remove_prefix(end - first);
    return static_cast<int>(value);
  }

  int32_t CodePoint() {
    int32_t point = 0;
    const auto width =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest_.data()), std::ssize(rest_), &point);
    if (width <= 0) {
      Fail();
      return 0;
    }
    rest_.remove_prefix(width);
    return point;
  }

  /// Reads what follows a backslash, if it stands for one character.
  std::optional<int32_t> Escaped() {
    if (Take("x{")) {
      const std::optional<int> point = Number(16, 1, 6);
      return point && utf8proc_codepoint_valid(*point) && Take("}") ? point : std::nullopt;
    }
    if (Take("x")) return Number(16, 2, 2);
    // A lone digit other than 0 would be a back-reference.
    if (const auto octal = Number(8, rest_.starts_with('0') ? 1 : 2, 3)) return octal;
    const int32_t point = CodePoint();
    if (point >= 0x80) return std::nullopt;
    const char c = static_cast<char>(point);
    if (const size_t i = std::string_view("afnrtv").find(c); i != std::string_view::npos) {
      return "\a\f\n\r\t\v"[i];
    }
    if ((c >= '0' && c <= '9') || (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z')) {
      return std::nullopt;
    }
    return point;
  }

  int32_t Literal() {
    if (!Take("\\")) return CodePoint();
    const std::optional<int32_t> point = Escaped();
    if (!point) Fail();
    return point.value_or(0);
  }

  /// Takes \d, \pL, \p{Greek} or the like.
  bool TakeNamedClass() {
    if (!TakeEscape("pP")) return TakeEscape("dDsSwW");
    if (CodePoint() == '{') SkipPast("}");
    return true;
  }

  /// Reads what follows "[".
  RegexLiterals Class() {
    bool listed = !Take("^");
    RegexLiterals::Strings members;
    do {  // The first character may be "]".
      if (rest_.starts_with("[:") && rest_.find(":]", 2) != rest_.npos) {
        rest_.remove_prefix(2);
        SkipPast(":]");
        listed = false;
      } else if (TakeNamedClass()) {
        listed = false;
      } else {
        const int32_t low = Literal();
        const int32_t high = !rest_.starts_with("-]") && Take("-") ? Literal() : low;
        if (high < low) Fail();
        for (int32_t point = low; listed && point <= high; ++point) {
          members.push_back(Encode(point));
          listed = members.size() <= kMaxClassSize;
        }
      }
    } while (!failed_ && !Take("]"));
    return listed && !failed_ ? RegexLiterals::OneOf(std::move(members))
                              : RegexLiterals::Anything();
  }

  /// Reads what follows "(". Returns nothing for a group that only sets flags, such as "(?i)".
  std::optional<RegexLiterals> Group(int depth) {
    if (depth == kMaxDepth) Fail();
    if (Take("?P<")) {
      SkipPast(">");
    } else if (Take("?")) {
      const std::string_view flags = rest_.substr(0, rest_.find_first_not_of("imsU-"));
      ignores_case_ |= flags.find('i') < flags.find('-');
      rest_.remove_prefix(flags.size());
      if (Take(")")) return std::nullopt;
      if (!Take(":")) Fail();
    }
    RegexLiterals inside = Alternation(depth + 1);
    if (!Take(")")) Fail();
    return inside;
  }

  struct Count {
    int min = 0;
    std::optional<int> max;
  };

  /// A brace that opens no well-formed count is a literal, and is left alone.
  std::optional<Count> TakeCount() {
    if (Take("*")) return Count{0, std::nullopt};
    if (Take("+")) return Count{1, std::nullopt};
    if (Take("?")) return Count{0, 1};
    const std::string_view start = rest_;
    if (!Take("{")) return std::nullopt;
    const auto number = [&] { return Number(10, 1, rest_.starts_with('0') ? 1 : 9); };
    if (const std::optional<int> min = number()) {
      const std::optional<int> max = Take(",") ? number() : min;
      if (Take("}")) return Count{*min, max};
    }
    rest_ = start;
    return std::nullopt;
  }

  /// A repeat applies to the last item, even across "(?i)" or "\Q\E", which add none.
  void ReadItem(int depth, std::vector<RegexLiterals>& items) {
    if (const std::optional<Count> count = TakeCount()) {
      const int most = count->max.value_or(count->min);
      if (items.empty() || most < count->min || most > kMaxRepeat) return Fail();
      if (depth == 0 && items.size() == 1) anchored_ = false;
      items.back().Repeat(count->min, count->max);
      Take("?");
      if (TakeCount()) Fail();
    } else if (Take("(")) {
      if (std::optional<RegexLiterals> group = Group(depth)) items.push_back(std::move(*group));
    } else if (Take("[")) {
      items.push_back(Class());
    } else if (Take("^") || Take("$") || TakeEscape("AzbB")) {
      items.push_back(RegexLiterals::Empty());
    } else if (Take(".") || TakeEscape("C") || TakeNamedClass()) {
      items.push_back(RegexLiterals::Anything());
    } else if (TakeEscape("Q")) {
      while (!rest_.empty() && !TakeEscape("E")) items.push_back(Character(CodePoint()));
    } else {
      items.push_back(Character(Literal()));
    }
  }

  RegexLiterals Alternation(int depth) {
    std::vector<RegexLiterals> branches;
    do {
      std::vector<RegexLiterals> items;
      while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') ReadItem(depth, items);
      branches.push_back(RegexLiterals::Empty());
      for (RegexLiterals& item : items) branches.back().Append(std::move(item));
    } while (Take("|"));
    if (depth == 0 && branches.size() > 1) anchored_ = false;
    return RegexLiterals::Either(std::move(branches));
  }

  std::string_view rest_;
  bool anchored_;
  bool failed_ = false;
  bool ignores_case_ = false;
};

}  // namespace

std::optional<RegexReading> ReadRegex(std::string_view pattern) {
  if (pattern.size() > kMaxPatternBytes) return std::nullopt;
  return Reader(pattern).Read();
}

}  // namespace hayfork
