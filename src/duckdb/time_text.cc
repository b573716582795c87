#include "duckdb/time_text.h"

#include <array>
#include <chrono>

namespace hayfork {
namespace {

struct FormatPart {
  std::string_view specifier;
  size_t digits;
  int64_t most_seconds;
};

constexpr int64_t kSecondsInDay = 86'400;
constexpr std::array<FormatPart, 6> kFormatParts = {{{"%Y", 4, 366 * kSecondsInDay},
                                                     {"%m", 2, 31 * kSecondsInDay},
                                                     {"%d", 2, kSecondsInDay},
                                                     {"%H", 2, 3600},
                                                     {"%M", 2, 60},
                                                     {"%S", 2, 1}}};

/// Removes a specifier and the fixed text after it from `format`, and returns that text.
std::string_view TakeSpecifier(std::string_view* format) {
  const std::string_view fixed = format->substr(2, format->find('%', 2) - 2);
  format->remove_prefix(2 + fixed.size());
  return fixed;
}

}  // namespace

std::optional<Int128> PeriodOfFormat(std::string_view format) {
  for (const FormatPart& part : kFormatParts) {
    if (!format.starts_with(part.specifier)) break;
    TakeSpecifier(&format);
    if (format.empty()) return part.most_seconds * PowerOfTen(9);
  }
  return std::nullopt;
}

std::optional<Int128> StartOfPeriod(std::string_view format, std::string_view text) {
  std::array<int, kFormatParts.size()> numbers = {0, 1, 1, 0, 0, 0};
  size_t part = 0;
  do {
    const size_t digits = kFormatParts[part].digits;
    if (text.size() < digits || text.find_first_not_of("0123456789") < digits) return std::nullopt;
    numbers[part] = 0;
    for (const char digit : text.substr(0, digits))
      numbers[part] = numbers[part] * 10 + digit - '0';
    text.remove_prefix(digits);
    const std::string_view fixed = TakeSpecifier(&format);
    if (text.empty()) break;
    if (!text.starts_with(fixed)) return std::nullopt;
    text.remove_prefix(fixed.size());
    ++part;
  } while (!text.empty() && !format.empty());

  namespace chrono = std::chrono;
  const auto [year, month, day, hour, minute, second] = numbers;
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (!text.empty() || !date.month().ok() || day == 0 || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  // People end a range of days with the 31st in any month.
  const chrono::sys_days first =
      date.ok() ? date : (date.year() / date.month() + chrono::months(1)) / 1;
  const int64_t seconds = date.ok() ? (hour * 60 + minute) * 60 + second : 0;
  return (first.time_since_epoch().count() * kSecondsInDay + seconds) * PowerOfTen(9);
}

}  // namespace hayfork
