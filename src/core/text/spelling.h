// Numbers, dates and times as people and spreadsheets write them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hayfork {

/// Without the spaces, tabs and no-break spaces around it.
std::string_view TrimSpaces(std::string_view text);

bool IsBooleanWord(std::string_view text);

struct SpelledNumber {
  /// It has a decimal mark.
  bool fraction = false;
  /// It has marks between its thousands.
  bool grouped = false;
  /// It has an exponent, or is NaN or an infinity.
  bool scientific = false;
  /// It starts with a plus or a needless zero, which a number would lose.
  bool like_id = false;
};

/// Reads `text` with `mark` for its decimal point, and sets `plain` to how SQL writes it.
std::optional<SpelledNumber> ReadNumber(std::string_view text, char mark, std::string& plain);

enum class DateOrder : uint8_t { kYearFirst, kDayFirst, kMonthFirst };

struct SpelledTime {
  /// A column has the last of the first three that any of its values has.
  enum Kind : uint8_t { kDate, kTimestamp, kZoned, kTimeOfDay };

  Kind kind = kDate;
  /// Another order would read it differently, or not at all.
  bool needs_order = false;
  bool short_year = false;
  /// 0 for a time of day.
  int year = 0;
  /// Of the fraction of a second, up to the last that is not zero.
  int second_digits = 0;
};

/// Sets `plain` to how ISO 8601 writes it. `order` counts only where the spelling leaves it open.
std::optional<SpelledTime> ReadTime(std::string_view text, DateOrder order, std::string& plain);

}  // namespace hayfork
