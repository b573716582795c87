#include "duckdb/time_functions.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "core/base/names.h"
#include "duckdb/repairs/repairs.h"
#include "duckdb/time_text.h"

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

/// The functions that make a moment from a count of units since 1970.
constexpr std::pair<std::string_view, Int128> kCountedUnits[] = {
    {"to_timestamp", kSecond},
    {"epoch_ms", 1000 * kMicrosecond},
    {"make_timestamp_ms", 1000 * kMicrosecond},
    {"make_timestamp", kMicrosecond},
    {"make_timestamp_ns", 1}};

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

/// Describes adding an interval or a number of days, or subtracting it if `sign` is -1. A month has
/// 28 to 31 days.
std::optional<TimeFunction> Addition(const duck::Expression& interval, int sign, bool zoned) {
  if (const auto count = ConstantOfType(interval, duck::LogicalTypeId::INTEGER)) {
    const Int128 shift = kDay * sign * count->Get<int32_t>();
    return TimeFunction{.least_shift = shift, .most_shift = shift};
  }
  const std::optional<duck::Value> value = ConstantOfType(interval, duck::LogicalTypeId::INTERVAL);
  if (!value) return std::nullopt;
  const auto [months, days, micros] = value->Get<duck::interval_t>();
  const Int128 fixed = sign * (days * kDay + micros * kMicrosecond);
  const auto [least, most] = std::minmax({sign * 28 * kDay * months, sign * 31 * kDay * months});
  const Int128 slack = zoned && (months != 0 || days != 0) ? kWidestZoneChange : 0;
  return TimeFunction{.least_shift = fixed + least - slack, .most_shift = fixed + most + slack};
}

/// Describes time_bucket, whose third argument may be an origin, an offset or a time zone.
std::optional<TimeFunction> Bucketing(const duck::Expression& call, bool zoned) {
  // Without a third argument, the buckets lie in UTC.
  const std::optional<TimeFunction> back = Addition(call.GetChild(0), -1, /*zoned=*/false);
  if (!back || back->most_shift >= 0) return std::nullopt;
  TimeFunction bucket{.least_shift = back->least_shift};
  if (call.GetChildCount() == 2) return bucket;

  const duck::Expression third = call.GetChild(2);
  if (third.GetType() != duck::ExpressionType::VALUE_CONSTANT) return std::nullopt;
  const auto width = call.GetChild(0).GetConstantValue().Get<duck::interval_t>();
  if (zoned && (width.months != 0 || width.days != 0)) {
    // If the zone's UTC offset differs from the origin's, DuckDB may return the previous bucket, so
    // allow two widths.
    bucket.least_shift = 2 * (bucket.least_shift - kWidestZoneChange);
  }
  // An offset is subtracted before and added after, which need not cancel out.
  for (const int sign : {-1, 1}) {
    const TimeFunction offset = Addition(third, sign, zoned).value_or(TimeFunction());
    bucket.least_shift += offset.least_shift;
    bucket.most_shift += offset.most_shift;
  }
  return bucket;
}

std::optional<TimeFunction> Formatting(const duck::Expression& format) {
  const std::optional<duck::Value> value = ConstantOfType(format, duck::LogicalTypeId::VARCHAR);
  if (!value) return std::nullopt;
  std::string text = ReadConstant(*value)->key;
  const std::optional<Int128> period = PeriodOfFormat(text);
  if (!period) return std::nullopt;
  return TimeFunction{
      .result = TimeFunction::kText, .least_shift = -*period, .format = std::move(text)};
}

/// Whether `expression` is a DOUBLE or an exact number, and not so fine as to overflow a window.
bool IsPlainNumber(const duck::Expression& expression) {
  const std::optional<KeyType> type = KeyTypeOf(expression.GetReturnType());
  if (type && type->family == KeyType::kFloat) return type->precision >= 15;
  return type && type->family == KeyType::kNumber && type->scale <= 9;
}

/// Returns the constant of `x * c`, `x / c` or `x // c` if it is a whole number up to a billion, or
/// else 0.
int64_t ScalingFactor(const duck::Expression& call) {
  if (call.GetType() != duck::ExpressionType::BOUND_FUNCTION || call.GetChildCount() != 2 ||
      call.GetChild(1).GetType() != duck::ExpressionType::VALUE_CONSTANT) {
    return 0;
  }
  const std::string name = call.GetFunctionName();
  const duck::Value value = call.GetChild(1).GetConstantValue();
  const std::optional<Constant> factor = value.IsNull() ? std::nullopt : ReadConstant(value);
  if (!factor || factor->type.scale != 0 || (name != "*" && name != "/" && name != "//")) return 0;
  const double real = factor->count ? static_cast<double>(*factor->count) : factor->real;
  return real >= 1 && real <= 1e9 && real == std::floor(real) ? static_cast<int64_t>(real) : 0;
}

/// Describes making a moment from `count`, as in `to_timestamp(millis / 1000)`. It looks through
/// casts and scaling, each of which may round by one of the units that it gives.
std::optional<TimeCall> MomentFromCount(duck::Expression count, Int128 unit) {
  if (!IsPlainNumber(count)) return std::nullopt;
  Int128 slack = 0;
  while (count.GetChildCount() > 0 && IsPlainNumber(count.GetChild(0))) {
    Int128 inner_unit = unit;
    if (count.GetType() != duck::ExpressionType::OPERATOR_CAST) {
      const int64_t factor = ScalingFactor(count);
      if (factor == 0) break;
      const bool multiplies = count.GetFunctionName() == "*";
      if (multiplies ? unit > kDay / factor : unit % factor != 0) break;
      inner_unit = multiplies ? unit * factor : unit / factor;
    }
    slack += std::exchange(unit, inner_unit);
    count = count.GetChild(0);
  }
  return TimeCall{{.least_shift = -slack, .most_shift = slack, .unit = unit}, std::move(count)};
}

/// Converts a window of nanoseconds since 1970 to that of a column of numbers that count `unit`.
CastWindow WindowOfCounts(const KeyType& column, Int128 unit, Int128 low, Int128 high) {
  const Int128 steps = column.family == KeyType::kFloat ? 1 : PowerOfTen(column.scale);
  // This allows for the division here, and for the rounding of a double.
  const auto slack = [](Int128 count) { return 1 + (count < 0 ? -count : count) / PowerOfTen(14); };
  low = low * steps / unit;
  high = high * steps / unit;
  return {low - slack(low), high + slack(high), /*exact=*/false};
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
  if (function.result == TimeFunction::kText) return StartOfPeriod(function.format, result.key);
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
  const std::string name = call.GetFunctionName();
  if (count == 0 || count > (name == "time_bucket" ? 3 : 2)) return std::nullopt;
  for (const auto& [known, unit] : kCountedUnits) {
    if (name != known || count != 1 || !MomentTypeOf(call)) continue;
    return MomentFromCount(call.GetChild(0), unit);
  }
  const duck::idx_t place = count == 1 || MomentTypeOf(call.GetChild(0)) ? 0 : 1;
  const std::optional<KeyType> type = MomentTypeOf(call.GetChild(place));
  if (!type) return std::nullopt;

  std::optional<TimeFunction> function;
  if (count == 1) {
    function = FunctionOfOne(name, IsZoned(*type));
  } else if (name == "+" || (name == "-" && place == 0)) {
    function = Addition(call.GetChild(1 - place), name == "+" ? 1 : -1, IsZoned(*type));
  } else if (name == "date_trunc" || name == "datetrunc") {
    function = Truncation(call.GetChild(0));
  } else if (name == "time_bucket") {
    function = Bucketing(call, IsZoned(*type));
  } else if (name == "strftime") {
    function = Formatting(call.GetChild(1 - place));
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
  if (!IsMoment(column)) return WindowOfCounts(column, function.unit, low, high);
  if (function.result == TimeFunction::kText && IsZoned(column)) {
    const std::optional<OffsetRange> first = OffsetsAround(low, factory);
    const std::optional<OffsetRange> last = OffsetsAround(high, factory);
    if (!first || !last) return std::nullopt;
    low -= kMicrosecond * first->max_micros;
    high -= kMicrosecond * last->min_micros;
  }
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
