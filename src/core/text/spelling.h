// Parses numbers, dates and times as people and spreadsheets write them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/status.h>

namespace hayfork {

/// Returns `text` without the spaces, tabs and no-break spaces around it.
std::string_view TrimSpaces(std::string_view text);

constexpr bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }
bool IsBooleanWord(std::string_view text);

struct SpelledNumber {
  /// Whether the number has a decimal mark.
  bool fraction = false;
  /// Whether it has thousands separators.
  bool grouped = false;
  /// Whether it starts with a plus or a needless zero, which a numeric type would lose.
  bool like_id = false;
};

/// Reads `text` with `mark` for its decimal point, and sets `plain` to how SQL writes it.
std::optional<SpelledNumber> ReadNumber(std::string_view text, char mark, std::string& plain);

enum class DateOrder : uint8_t { kYearFirst, kDayFirst, kMonthFirst };

struct SpelledTime {
  /// The first three go from narrowest to widest, and a column takes the widest among its values.
  enum Kind : uint8_t { kDate, kTimestamp, kZoned, kTimeOfDay };

  Kind kind = kDate;
  /// Whether another DateOrder would read the date differently, or not at all.
  bool needs_order = false;
  bool short_year = false;
  /// The year, or 0 for a time of day.
  int year = 0;
  /// The number of digits in the fraction of a second, without trailing zeros.
  int second_digits = 0;
};

/// Reads a date or time, and sets `plain` to its ISO 8601 form. `order` applies only where the
/// spelling is ambiguous.
std::optional<SpelledTime> ReadTime(std::string_view text, DateOrder order, std::string& plain);

/// Fails unless ReadFormattedTime knows each of the format's directives, and they give a year.
arrow::Status CheckTimeFormat(std::string_view format);

/// Reads `text` with strptime, and sets `plain` to how ISO 8601 writes it. Beside strptime's
/// directives, `%f`, `%g` and `%n` stand for the digits of a fraction of a second, as in SQL.
std::optional<SpelledTime> ReadFormattedTime(std::string_view text, const std::string& format,
                                             std::string& plain);

}  // namespace hayfork
