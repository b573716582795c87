#include "duckdb/time_functions.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "core/base/names.h"
#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

constexpr Int128 kMicrosecond = 1000;
constexpr Int128 kSecond = 1'000'000'000;
constexpr Int128 kHour = 3600 * kSecond;
constexpr Int128 kDay = 24 * kHour;
/// No two offsets from UTC differ by more.
constexpr Int128 kWidestZoneChange = 32 * kHour;

/// The parts that date_trunc cuts to, with the greatest length of each.
constexpr std::pair<std::string_view, Int128> kPartLengths[] = {
    {"microsecond", kMicrosecond},
    {"millisecond", 1000 * kMicrosecond},
    {"second", kSecond},
    {"minute", 60 * kSecond},
    {"hour", kHour},
    {"day", kDay},
    {"week", 7 * kDay},
    {"month", 31 * kDay},
    {"quarter", 92 * kDay},
    {"year", 366 * kDay}};

constexpr std::pair<std::string_view, Int128> kEpochUnits[] = {{"epoch", kSecond},
                                                               {"epoch_ms", 1000 * kMicrosecond},
                                                               {"epoch_us", kMicrosecond},
                                                               {"epoch_ns", 1}};

std::optional<duck::Value> ConstantOfType(const duck::Expression& expression,
                                          duck::LogicalTypeId type) {
  if (expression.GetType() != duck::ExpressionType::VALUE_CONSTANT) return std::nullopt;
  duck::Value value = expression.GetConstantValue();
  if (value.IsNull() || value.GetLogicalType().GetTypeId() != type) return std::nullopt;
  return value;
}

std::optional<TimeFunction> Truncation(const duck::Expression& part) {
  const std::optional<duck::Value> text = ConstantOfType(part, duck::LogicalTypeId::VARCHAR);
  if (!text) return std::nullopt;
  std::string name = AsciiLower(text->ToText());
  if (name.ends_with('s')) name.pop_back();
  for (const auto& [known, length] : kPartLengths) {
    if (name == known) return TimeFunction{.least_shift = -length, .is_in_local_time = true};
  }
  return std::nullopt;
}

/// Describes adding an interval, or subtracting it if `sign` is -1. A month has 28 to 31 days.
std::optional<TimeFunction> Addition(const duck::Expression& interval, int sign, bool zoned) {
  const std::optional<duck::Value> value = ConstantOfType(interval, duck::LogicalTypeId::INTERVAL);
  if (!value) return std::nullopt;
  const auto [months, days, micros] = value->Get<duck::interval_t>();
  const Int128 fixed = sign * (days * kDay + micros * kMicrosecond);
  const auto [least, most] = std::minmax({sign * 28 * kDay * months, sign * 31 * kDay * months});
  const Int128 slack = zoned && (months != 0 || days != 0) ? kWidestZoneChange : 0;
  return TimeFunction{.least_shift = fixed + least - slack, .most_shift = fixed + most + slack};
}

std::optional<TimeFunction> Bucketing(const duck::Expression& width) {
  // Without a third argument, the buckets lie in UTC.
  const std::optional<TimeFunction> back = Addition(width, -1, /*zoned=*/false);
  if (!back || back->most_shift >= 0) return std::nullopt;
  return TimeFunction{.least_shift = back->least_shift};
}

std::optional<TimeFunction> FunctionOfOne(std::string_view name, bool zoned) {
  if (name == "year") {
    const Int128 slack = zoned ? kWidestZoneChange / 2 : 0;
    return TimeFunction{TimeFunction::kYear, -366 * kDay - slack, slack};
  }
  for (const auto& [known, unit] : kEpochUnits) {
    if (name == known) return TimeFunction{TimeFunction::kSinceEpoch, -unit, unit, unit};
  }
  return std::nullopt;
}

std::optional<KeyType> MomentTypeOf(const duck::Expression& expression) {
  const std::optional<KeyType> type = KeyTypeOf(expression.GetReturnType());
  return type && IsMoment(*type) ? type : std::nullopt;
}

/// Looks through a cast that moves a moment by at most a microsecond.
duck::Expression WithoutPrecisionCast(duck::Expression moment) {
  const bool casts = moment.GetType() == duck::ExpressionType::OPERATOR_CAST ||
                     (moment.GetType() == duck::ExpressionType::BOUND_FUNCTION &&
                      moment.GetFunctionName() == kFloorToMicrosFunction);
  if (!casts) return moment;
  const KeyType to = *MomentTypeOf(moment);
  const std::optional<KeyType> from = MomentTypeOf(moment.GetChild(0));
  if (!from || IsZoned(*from) != IsZoned(to) || to.scale < 6) return moment;
  return moment.GetChild(0);
}

/// The moment that a function's result stands for, in nanoseconds since 1970.
std::optional<Int128> MomentOf(const TimeFunction& function, const Constant& result) {
  if (result.type.family == KeyType::kFloat) {
    // Up to here, a double is exact to well within the second that the shifts allow for.
    if (!(std::abs(result.real) < 1e14)) return std::nullopt;
    return static_cast<Int128>(result.real * 1e9);
  }
  if (!result.count) return std::nullopt;
  if (function.result == TimeFunction::kMoment) return NanosOf(*result.count, result.type);
  if (function.result == TimeFunction::kSinceEpoch) return *result.count * function.unit;
  if (*result.count < -30'000 || *result.count > 30'000) return std::nullopt;
  const std::chrono::sys_days first = std::chrono::year(static_cast<int>(*result.count)) / 1 / 1;
  return first.time_since_epoch().count() * kDay;
}

}  // namespace

std::optional<TimeCall> ReadTimeCall(const duck::Expression& call) {
  if (call.GetType() != duck::ExpressionType::BOUND_FUNCTION) return std::nullopt;
  const duck::idx_t count = call.GetChildCount();
  if (count != 1 && count != 2) return std::nullopt;
  const duck::idx_t place = MomentTypeOf(call.GetChild(0)) ? 0 : count - 1;
  const std::optional<KeyType> type = MomentTypeOf(call.GetChild(place));
  if (!type) return std::nullopt;

  const std::string name = call.GetFunctionName();
  std::optional<TimeFunction> function;
  if (count == 1) {
    function = FunctionOfOne(name, IsZoned(*type));
  } else if (name == "+" || (name == "-" && place == 0)) {
    function = Addition(call.GetChild(1 - place), name == "+" ? 1 : -1, IsZoned(*type));
  } else if (name == "date_trunc" || name == "datetrunc") {
    function = Truncation(call.GetChild(0));
  } else if (name == "time_bucket") {
    function = Bucketing(call.GetChild(0));
  }
  if (!function) return std::nullopt;
  return TimeCall{*function, WithoutPrecisionCast(call.GetChild(place))};
}

std::optional<CastWindow> FunctionWindow(const TimeFunction& function, const KeyType& column,
                                         const Constant& constant, duck::Factory& factory) {
  const std::optional<Int128> moment = MomentOf(function, constant);
  if (!moment) return std::nullopt;
  // The argument may have been rounded to microseconds, and the result cut to its own unit.
  Int128 low = *moment - function.most_shift - kMicrosecond;
  Int128 high = *moment - function.least_shift + kMicrosecond;
  if (function.result == TimeFunction::kMoment) high += NanosOf(1, constant.type);
  if (function.is_in_local_time && IsZoned(column)) {
    const std::optional<OffsetRange> first = OffsetsAround(low, factory);
    const std::optional<OffsetRange> last = OffsetsAround(high, factory);
    if (!first || !last) return std::nullopt;
    const Int128 change = kMicrosecond * (std::max(first->max_micros, last->max_micros) -
                                          std::min(first->min_micros, last->min_micros));
    low -= change;
    high += change;
  }
  return WindowOfNanos(column, {low, high, /*exact=*/false});
}

std::optional<OffsetRange> OffsetsAround(Int128 nanos, duck::Factory& factory) {
  if (nanos < -3'650'000 * kDay || nanos > 3'650'000 * kDay) return std::nullopt;
  const duck::LogicalType zoned = factory.CreateType(duck::LogicalTypeId::TIMESTAMP_TZ);
  OffsetRange offsets{INT64_MAX, INT64_MIN};
  // This asks DuckDB's own cast, every 6 hours over the days within which a zone can move a moment.
  // No zone has changed its clocks and changed them back in less.
  for (int hours = -54; hours <= 78; hours += 6) {
    const auto local = static_cast<int64_t>((nanos + hours * kHour) / kMicrosecond);
    const duck::Value utc =
        duck::Value::Create(factory, duck::timestamp_t{local}).Cast(factory, zoned);
    const int64_t offset = local - utc.Get<duck::timestamp_tz_t>().micros;
    offsets = {std::min(offsets.min_micros, offset), std::max(offsets.max_micros, offset)};
  }
  return offsets;
}

}  // namespace hayfork
