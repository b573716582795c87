#include "sql/yql/literals.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include <arrow/util/string.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/key.h"

namespace hayfork {
namespace {

template <typename T>
std::optional<T> WholeNumber(std::string_view digits, int base) {
  T value = 0;
  const char* last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value, base);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

/// Takes one escape off `rest`, which starts after the backslash.
arrow::Status TakeEscape(std::string_view& rest, std::string* text) {
  constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
  const char first = rest.front();
  if (const size_t known = kLetters.find(first); known != std::string_view::npos) {
    *text += kMeanings[known];
    rest.remove_prefix(1);
    return arrow::Status::OK();
  }
  const size_t octal = std::min({rest.find_first_not_of("01234567"), rest.size(), size_t{3}});
  const size_t size = first == 'x' ? 3 : first == 'u' ? 5 : first == 'U' ? 9 : octal;
  const bool is_byte = octal > 0 || first == 'x';
  std::optional<uint32_t> code;
  if (size > 0 && size <= rest.size()) {
    code = octal > 0 ? WholeNumber<uint32_t>(rest.substr(0, size), 8)
                     : WholeNumber<uint32_t>(rest.substr(1, size - 1), 16);
  }
  if (!code || *code > (is_byte ? 0xFF : 0x10FFFF)) {
    return Invalid("syntax error: \\{:.{}} is no escape; for a backslash, write two", rest,
                   std::max<size_t>(size, 1));
  }
  rest.remove_prefix(size);
  uint8_t bytes[4] = {static_cast<uint8_t>(*code)};
  const utf8proc_ssize_t count =
      is_byte ? 1 : utf8proc_encode_char(static_cast<utf8proc_int32_t>(*code), bytes);
  text->append(bytes, bytes + count);
  return arrow::Status::OK();
}

struct IntegerSuffix {
  std::string_view letters;
  std::string_view type;
  uint64_t max = 0;
};

// Each comes before those that it ends with.
constexpr IntegerSuffix kIntegerSuffixes[] = {
    {"ut", "UTINYINT", UINT8_MAX}, {"us", "USMALLINT", UINT16_MAX},
    {"ul", "UBIGINT", UINT64_MAX}, {"u", "UINTEGER", UINT32_MAX},
    {"t", "TINYINT", INT8_MAX},    {"s", "SMALLINT", INT16_MAX},
    {"l", "BIGINT", INT64_MAX},    {"", "", UINT64_MAX}};

/// Parses ISO 8601's weeks, days, hours, minutes and seconds into microseconds.
std::optional<Int128> ParseDuration(std::string_view text) {
  struct Unit {
    char letter;
    bool is_time;
    int64_t seconds;
  };
  constexpr Unit kUnits[] = {{'W', false, 604800},
                             {'D', false, 86400},
                             {'H', true, 3600},
                             {'M', true, 60},
                             {'S', true, 1}};
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0) text.remove_prefix(1);
  if (!text.starts_with('P') || text.size() < 3 || text.ends_with('T')) return std::nullopt;
  text.remove_prefix(1);
  Int128 micros = 0;
  bool in_time = false;
  for (const Unit& unit : kUnits) {
    if (unit.letter == 'H' && text.starts_with('T')) {
      in_time = true;
      text.remove_prefix(1);
    }
    const size_t end = text.find_first_not_of("0123456789.");
    if (end == std::string_view::npos || text[end] != unit.letter || unit.is_time != in_time) {
      continue;
    }
    const size_t point = std::min(text.find('.'), end);
    std::string fraction(point < end ? text.substr(point + 1, end - point - 1) : "");
    if (fraction.size() > (unit.seconds == 1 ? 6 : 0)) return std::nullopt;
    fraction.resize(6, '0');
    const auto whole = WholeNumber<uint64_t>(text.substr(0, point), 10);
    const auto part = WholeNumber<uint64_t>(fraction, 10);
    if (!whole || !part) return std::nullopt;
    micros += Int128{*whole} * unit.seconds * 1'000'000 + *part;
    text.remove_prefix(end + 1);
  }
  return text.empty() ? std::optional(sign * micros) : std::nullopt;
}

/// Returns a string literal, or an expression if the text has a NUL, which no literal can hold.
std::string TextExpression(std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return Quote(text, '\'');
  std::vector<std::string> pieces;
  for (const std::string_view piece : arrow::internal::SplitString(text, '\0')) {
    pieces.push_back(Quote(piece, '\''));
  }
  return fmt::format("({})", fmt::join(pieces, " || chr(0) || "));
}

}  // namespace

arrow::Result<std::string> UnescapeYql(std::string_view quoted) {
  std::string text;
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(c == quoted.front() ? 2 : 1);
    if (c == '\\') {
      ARROW_RETURN_NOT_OK(TakeEscape(rest, &text));
    } else {
      text += c;
    }
  }
  return text;
}

std::string EscapeYql(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) {
    if (c == quote || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + quote;
}

arrow::Result<std::string> NumberLiteral(std::string_view written, bool type_matters,
                                         bool is_negated) {
  std::string lower = AsciiLower(written);
  std::string_view digits = lower;
  const int base = lower.starts_with("0x")   ? 16
                   : lower.starts_with("0o") ? 8
                   : lower.starts_with("0b") ? 2
                                             : 10;
  if (base != 10) digits.remove_prefix(2);
  if (base == 10 && digits.ends_with('f')) {
    digits.remove_suffix(1);
    return fmt::format("CAST({} AS FLOAT)", Quote(digits, '\''));
  }
  const IntegerSuffix& suffix = *std::ranges::find_if(
      kIntegerSuffixes, [&](const IntegerSuffix& each) { return digits.ends_with(each.letters); });
  if (base == 10 && suffix.letters.empty()) {
    // DuckDB would take the rest of `1z` for an alias.
    if (digits.find_first_not_of("0123456789._e+-") == std::string_view::npos) return lower;
  }
  digits.remove_suffix(suffix.letters.size());
  const std::optional<uint64_t> value = WholeNumber<uint64_t>(digits, base);
  if (!value) return Invalid("syntax error: {} is not a number that YQL has a type for", written);
  const bool is_least =
      is_negated && suffix.letters.size() == 1 && suffix.letters != "u" && *value == suffix.max + 1;
  if (*value > suffix.max && !is_least) {
    return Invalid("{} is too large for its type, which ends at {}", written, suffix.max);
  }
  if (is_least || !type_matters || suffix.type.empty()) return std::to_string(*value);
  return fmt::format("CAST({} AS {})", *value, suffix.type);
}

arrow::Result<std::string> TypedLiteral(std::string_view type, std::string text) {
  if (type == "INTERVAL") {
    constexpr int64_t kDayMicros = 86'400'000'000;
    const std::optional<Int128> micros = ParseDuration(text);
    if (!micros) {
      return Invalid(
          "Interval takes weeks, days, hours, minutes and seconds, as in \"P1DT2H3M4.5S\", not "
          "\"{}\"",
          text);
    }
    text = fmt::format("{} days {} microseconds", *micros / kDayMicros, *micros % kDayMicros);
  } else if (type.starts_with("TIMESTAMP")) {
    const size_t time = text.find_first_of("T ");
    if (text.find_first_of("+-,", time) != std::string::npos) {
      return Invalid("a time is in UTC, as in \"2026-03-01T08:00:00Z\", and \"{}\" is not", text);
    }
    if (time != std::string::npos) text[time] = ' ';
    if (text.ends_with('Z')) text.pop_back();
  }
  // The lookup lane knows these forms.
  if (type == "VARCHAR") return TextExpression(text);
  if (type == "DATE" || type == "TIMESTAMP" || type == "UUID") {
    return fmt::format("{} {}", type, TextExpression(text));
  }
  return fmt::format("CAST({} AS {})", TextExpression(text), type);
}

}  // namespace hayfork
