#include "core/text/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <ctime>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kNarrowSpace = "\xE2\x80\xAF";
constexpr std::string_view kMinusSign = "\xE2\x88\x92";

/// Consumes the text of a value from left to right.
struct ValueText {
  std::string_view rest;

  bool Take(std::string_view word) {
    if (!SameName(rest.substr(0, word.size()), word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }
  bool Take(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }
  std::string_view TakeRun(char low, char high) {
    size_t size = 0;
    while (size < rest.size() && AsciiLower(rest[size]) >= low && AsciiLower(rest[size]) <= high) {
      ++size;
    }
    const std::string_view run = rest.substr(0, size);
    rest.remove_prefix(size);
    return run;
  }
  std::string_view TakeDigits() { return TakeRun('0', '9'); }
};

/// Appends the digits of the groups that follow a number's first.
bool TakeGroups(ValueText& text, char mark, std::string& plain) {
  const std::string_view separators[] = {mark == '.' ? "," : ".", " ", "'", kNoBreakSpace,
                                         kNarrowSpace};
  const size_t before = plain.size();
  for (const std::string_view separator : separators) {
    for (ValueText ahead = text; ahead.Take(separator); text = ahead) {
      const std::string_view digits = ahead.TakeDigits();
      if (digits.size() != 3) break;
      plain += digits;
    }
    if (plain.size() > before) return true;
  }
  return false;
}

bool FitsDouble(std::string_view number) {
  double ignored = 0;
  return std::from_chars(number.data(), number.data() + number.size(), ignored).ec == std::errc();
}

/// Parses a number, or returns -1 unless it has from `fewest` to `most` digits.
int SmallNumber(std::string_view digits, size_t fewest, size_t most) {
  int value = -1;
  if (digits.size() >= fewest && digits.size() <= most) {
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
  }
  return value;
}

void AppendTwoDigits(int value, std::string& text) {
  text += static_cast<char>('0' + value / 10);
  text += static_cast<char>('0' + value % 10);
}

/// Returns the number of a month, counting from 1, or -1 for any other word.
int MonthNamed(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "January", "February", "March",     "April",   "May",      "June",
      "July",    "August",   "September", "October", "November", "December"};
  for (size_t i = 0; word.size() >= 3 && i < kMonths.size(); ++i) {
    if (SameName(word, kMonths[i].substr(0, word.size()))) return static_cast<int>(i) + 1;
  }
  return -1;
}

struct DateParts {
  std::string_view year;
  int month = -1;
  int day = -1;
};

/// Takes a date such as `Jan 31, 2024`.
DateParts TakeNameFirstDate(ValueText& text) {
  DateParts date{.month = MonthNamed(text.TakeRun('a', 'z'))};
  text.Take('.');
  if (date.month < 0 || !text.Take(' ')) return {};
  date.day = SmallNumber(text.TakeDigits(), 1, 2);
  text.Take(',');
  if (text.Take(' ')) date.year = text.TakeDigits();
  return date;
}

DateParts TakeDateParts(ValueText& text, DateOrder order, SpelledTime& spelled) {
  const std::string_view first = text.TakeDigits();
  if (first.empty()) return TakeNameFirstDate(text);
  if (text.rest.find_first_of("-/. ") != 0) return {};
  const char separator = text.rest.front();
  text.Take(separator);
  const std::string_view name = text.TakeRun('a', 'z');
  const std::string_view second = name.empty() ? text.TakeDigits() : "";
  if (!text.Take(separator) || (separator == ' ' && name.empty())) return {};
  const std::string_view third = text.TakeDigits();
  // Values such as 2024.1.2 and 1.2.10 are more likely versions.
  if (separator == '.' && third.size() != 4 &&
      (first.size() < 2 || second.size() < 2 || third.size() < 2)) {
    return {};
  }
  const int middle = name.empty() ? SmallNumber(second, 1, 2) : MonthNamed(name);
  spelled.needs_order = first.size() != 4 && (name.empty() || third.size() != 4);
  if (first.size() == 4 || (spelled.needs_order && order == DateOrder::kYearFirst)) {
    return {first, middle, SmallNumber(third, 1, 2)};
  }
  if (name.empty() && order == DateOrder::kMonthFirst) {
    return {third, SmallNumber(first, 1, 2), middle};
  }
  return {third, middle, SmallNumber(first, 1, 2)};
}

bool TakeDate(ValueText& text, DateOrder order, SpelledTime& spelled, std::string& plain) {
  const auto [digits, month, day] = TakeDateParts(text, order, spelled);
  int year = SmallNumber(digits, 2, 4);
  if (year < 0 || digits.size() == 3 || month < 0 || day < 0) return false;
  spelled.short_year = digits.size() == 2;
  if (spelled.short_year) year += year < 69 ? 2000 : 1900;  // as strptime has it
  if (year == 0 || !(std::chrono::year(year) / month / day).ok()) return false;
  spelled.year = year;
  AppendTwoDigits(year / 100, plain);
  AppendTwoDigits(year % 100, plain);
  AppendTwoDigits(month, plain += '-');
  AppendTwoDigits(day, plain += '-');
  return true;
}

bool TakeTimeOfDay(ValueText& text, SpelledTime& spelled, std::string& plain) {
  int hour = SmallNumber(text.TakeDigits(), 1, 2);
  const std::string_view start = text.rest;
  const auto sixtieths = [&] {
    const int value = SmallNumber(text.TakeDigits(), 2, 2);
    return value >= 0 && value < 60;
  };
  if (hour < 0 || hour > 24 || !text.Take(':') || !sixtieths()) return false;
  const bool seconds = text.Take(':');
  if (seconds && (!sixtieths() || (text.Take('.') && text.TakeDigits().empty()))) return false;
  const std::string_view after_hour = start.substr(0, start.size() - text.rest.size());
  if (const size_t point = after_hour.find('.'); point != std::string_view::npos) {
    spelled.second_digits = static_cast<int>(after_hour.find_last_not_of('0') - point);
  }
  if (hour == 24 && after_hour.find_first_not_of("0:.") != std::string_view::npos) return false;
  ValueText ahead = text;
  if (!ahead.Take(' ')) ahead.Take(kNarrowSpace);
  if (const bool afternoon = ahead.Take("PM"); afternoon || ahead.Take("AM")) {
    if (hour == 0 || hour > 12) return false;
    hour = hour % 12 + (afternoon ? 12 : 0);
    text = ahead;
  }
  AppendTwoDigits(hour, plain);
  plain += after_hour;
  if (!seconds && !text.rest.empty()) plain += ":00";  // SQL wants them before a zone
  return true;
}

/// Whether the text names a time zone, as `Europe/Berlin` does.
bool IsZoneName(std::string_view text) {
  constexpr std::string_view kAreas[] = {"Africa/",    "America/", "Asia/",   "Atlantic/",
                                         "Australia/", "Etc/",     "Europe/", "Indian/",
                                         "Pacific/",   "US/"};
  return text.find_first_of(" ,.") == std::string_view::npos &&
         std::ranges::any_of(kAreas, [&](auto area) { return text.starts_with(area); });
}

bool TakeZone(ValueText& text, std::string& plain) {
  if (text.Take(' ') && IsZoneName(text.rest)) {
    plain.append(" ").append(std::exchange(text.rest, {}));
    return true;
  }
  if (text.Take('Z') || text.Take("UTC") || text.Take("GMT")) {
    plain += 'Z';
    return true;
  }
  const std::string_view zone = text.rest;
  if (!text.Take('+') && !text.Take('-')) return false;
  const std::string_view digits = text.TakeDigits();
  std::string_view minutes = digits.size() > 2 ? digits.substr(2) : "00";
  if (digits.size() == 2 && text.Take(':')) minutes = text.TakeDigits();
  plain += zone;
  return digits.size() >= 2 && digits < "16" && minutes.size() == 2 && minutes < "60";
}

/// Returns the position of the first `%` that one of `letters` follows, perhaps after a `-`.
size_t FindDirective(std::string_view format, std::string_view letters) {
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 2)) {
    const std::string_view letter = format.substr(at + (format.substr(at, 2) == "%-" ? 2 : 1), 1);
    if (letter.find_first_of(letters) == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::string_view TrimSpaces(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_space(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_space(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

bool IsBooleanWord(std::string_view text) {
  constexpr std::string_view kWords[] = {"true", "false", "t", "f", "yes", "no"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return SameName(text, word); });
}

std::optional<SpelledNumber> ReadNumber(std::string_view text, char mark, std::string& plain) {
  constexpr size_t kSafeDigits = 300;
  ValueText value{text};
  plain.clear();
  SpelledNumber number{.like_id = value.Take('+')};
  if (!number.like_id && (value.Take('-') || value.Take(kMinusSign))) plain += '-';
  const std::string_view whole = value.TakeDigits();
  if (whole.empty() && !value.rest.starts_with(mark)) {
    plain += value.rest;
    const bool is_named = SameName(value.rest, "nan") || SameName(value.rest, "inf") ||
                          SameName(value.rest, "infinity");
    return is_named ? std::optional(number) : std::nullopt;
  }
  plain += whole;
  number.like_id |= whole.size() > 1 && whole.front() == '0';
  if (!whole.empty() && whole.size() <= 3 && whole.front() != '0' && !value.rest.empty()) {
    number.grouped = TakeGroups(value, mark, plain);
  }
  number.fraction = value.Take(mark);
  if (number.fraction) {
    const std::string_view digits = value.TakeDigits();
    if (digits.empty() && (whole.empty() || mark != '.')) return std::nullopt;
    plain.append(".").append(digits);
  }
  const std::string_view exponent = value.rest;
  const bool has_exponent = value.Take("e");
  if (has_exponent) {
    if (!value.Take('-')) value.Take('+');
    if (value.TakeDigits().empty()) return std::nullopt;
    plain += exponent;
  }
  if (!value.rest.empty()) return std::nullopt;
  if ((has_exponent || plain.size() > kSafeDigits) && !FitsDouble(plain)) return std::nullopt;
  return number;
}

std::optional<SpelledTime> ReadTime(std::string_view text, DateOrder order, std::string& plain) {
  ValueText value{text};
  plain.clear();
  SpelledTime spelled;
  if (text.substr(0, 3).find(':') != std::string_view::npos) {
    spelled.kind = SpelledTime::kTimeOfDay;
    return TakeTimeOfDay(value, spelled, plain) && value.rest.empty() ? std::optional(spelled)
                                                                      : std::nullopt;
  }
  if (!TakeDate(value, order, spelled, plain)) return std::nullopt;
  if (value.rest.empty()) return spelled;
  plain += value.rest.front() == 'T' ? 'T' : ' ';
  if (!value.Take('T') && !value.Take(' ') && !value.Take(", ")) return std::nullopt;
  if (!TakeTimeOfDay(value, spelled, plain)) return std::nullopt;
  spelled.kind = value.rest.empty() ? SpelledTime::kTimestamp : SpelledTime::kZoned;
  if (value.rest.empty() || (TakeZone(value, plain) && value.rest.empty())) return spelled;
  return std::nullopt;
}

arrow::Status CheckTimeFormat(std::string_view format) {
  const size_t unknown = FindDirective(format, "cCEGOsuUVwWxXZ");
  if (unknown != std::string_view::npos) {
    return Invalid("{} is not supported; read the column as text, and apply strptime()",
                   format.substr(unknown, 2));
  }
  if (FindDirective(format, "YyDF") != std::string_view::npos) return arrow::Status::OK();
  return Invalid("expected a format with a year, such as %d/%m/%Y or %Y%m%d");
}

std::optional<SpelledTime> ReadFormattedTime(std::string_view text, const std::string& format,
                                             std::string& plain) {
  constexpr int kBaseYear = 1900;
  const std::string value(text);
  const size_t fraction_at = FindDirective(format, "fgn");
  std::tm time{.tm_mday = 1};
  const char* rest = strptime(value.c_str(), format.substr(0, fraction_at).c_str(), &time);
  std::string_view fraction;
  if (rest != nullptr && fraction_at != std::string::npos) {
    fraction = rest;
    fraction = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    rest = strptime(rest + fraction.size(), format.substr(fraction_at + 2).c_str(), &time);
  }
  if (rest != value.data() + value.size()) return std::nullopt;

  std::string iso =
      fmt::format("{:04}-{:02}-{:02}", time.tm_year + kBaseYear, time.tm_mon + 1, time.tm_mday);
  if (FindDirective(format, "HIRTr") != std::string::npos) {
    iso += fmt::format(" {:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec);
    if (!fraction.empty()) iso.append(".").append(fraction);
    if (FindDirective(format, "z") != std::string::npos) {
      const auto minutes = std::abs(time.tm_gmtoff) / 60;
      iso +=
          fmt::format("{}{:02}:{:02}", time.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
    }
  }
  return ReadTime(iso, DateOrder::kYearFirst, plain);
}

}  // namespace hayfork
