#include "format/time_text.h"

#include <chrono>
#include <cstdlib>

#include "format/number_text.h"

namespace hayfork {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

void AppendFraction(int64_t nanos, Notation notation, std::string& out) {
  if (nanos == 0) return;
  int width = 9;
  for (; nanos % 1000 == 0; nanos /= 1000) width -= 3;
  for (; notation == Notation::kSql && nanos % 10 == 0; nanos /= 10) --width;
  AppendPadded(nanos, width, out += '.');
}

/// Appends text such as `1 year 2 months -3 days 04:05:06.7`, without the parts that are zero.
void AppendSqlInterval(int32_t months, int32_t days, int64_t nanos, std::string& out) {
  const size_t start = out.size();
  const auto append_part = [&](int32_t count, std::string_view unit) {
    if (count == 0) return;
    if (out.size() > start) out += ' ';
    AppendNumber(count, out);
    out.append(unit).append(count == 1 || count == -1 ? "" : "s");
  };
  append_part(months / 12, " year");
  append_part(months % 12, " month");
  append_part(days, " day");
  const int64_t micros = nanos / 1000;
  if (micros == 0 && out.size() > start) return;
  if (out.size() > start) out += ' ';
  if (micros < 0) out += '-';
  AppendTime({std::abs(micros), 1'000'000}, Notation::kSql, out);
}

}  // namespace

int64_t TicksPerSecond(arrow::TimeUnit::type unit) {
  constexpr int64_t kTicks[] = {1, 1000, 1'000'000, kNanosPerSecond};
  return kTicks[unit];
}

std::pair<int64_t, int64_t> DivideDown(int64_t number, int64_t by) {
  const int64_t rest = number % by;
  return rest < 0 ? std::pair(number / by - 1, rest + by) : std::pair(number / by, rest);
}

void AppendDate(int64_t days, Notation notation, std::string& out) {
  // The calendar repeats every 400 years, and std::chrono's years end at 32767.
  const auto [cycles, day] = DivideDown(days, 146'097);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  // ISO 8601's year 0 is 1 BC.
  const bool says_bc = notation == Notation::kSql && year <= 0;
  if (notation == Notation::kPortable && (year < 0 || year > 9999)) out += year < 0 ? '-' : '+';
  AppendPadded(says_bc ? 1 - year : std::abs(year), 4, out);
  AppendPadded(static_cast<unsigned>(date.month()), 2, out += '-');
  AppendPadded(static_cast<unsigned>(date.day()), 2, out += '-');
  if (says_bc) out += " (BC)";
}

void AppendTime(Ticks time, Notation notation, std::string& out) {
  const auto [seconds, fraction] = DivideDown(time.ticks, time.per_second);
  AppendPadded(seconds / 3600, 2, out);
  AppendPadded(seconds / 60 % 60, 2, out += ':');
  AppendPadded(seconds % 60, 2, out += ':');
  AppendFraction(fraction * (kNanosPerSecond / time.per_second), notation, out);
}

void AppendTimestamp(Ticks since_1970, int64_t offset_seconds, Notation notation,
                     std::string& out) {
  // The offset is added to the time of day alone, since the whole count could overflow.
  const int64_t per_day = 86'400 * since_1970.per_second;
  const auto [days, utc_time] = DivideDown(since_1970.ticks, per_day);
  const auto [carry, time] = DivideDown(utc_time + offset_seconds * since_1970.per_second, per_day);
  AppendDate(days + carry, notation, out);
  out += notation == Notation::kSql ? ' ' : 'T';
  AppendTime({time, since_1970.per_second}, notation, out);
}

void AppendUtcOffset(int64_t seconds, Notation notation, std::string& out) {
  AppendTime({std::abs(seconds), 1}, notation, out += seconds < 0 ? '-' : '+');
  if (seconds % 60 == 0) out.resize(out.size() - 3);
  if (seconds % 3600 == 0 && notation == Notation::kSql) out.resize(out.size() - 3);
}

void AppendInterval(int32_t months, int32_t days, int64_t nanos, Notation notation,
                    std::string& out) {
  if (notation == Notation::kSql) return AppendSqlInterval(months, days, nanos, out);
  AppendNumber(months, out += 'P');
  AppendNumber(days, out += 'M');
  AppendNumber(std::abs(nanos / kNanosPerSecond), out += nanos < 0 ? "DT-" : "DT");
  AppendFraction(std::abs(nanos % kNanosPerSecond), notation, out);
  out += 'S';
}

}  // namespace hayfork
