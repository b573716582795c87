#include "core/predicate/cast_window.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hayfork {
namespace {

constexpr Int128 kSecond = 1'000'000'000;
constexpr Int128 kDay = 86'400 * kSecond;
/// A window of at most this many values becomes a list, which a hash index can serve.
constexpr int kLongestList = 8;

Int128 FloorDivide(Int128 a, Int128 b) { return a / b - (a % b < 0 ? 1 : 0); }
Int128 CeilDivide(Int128 a, Int128 b) { return a / b + (a % b > 0 ? 1 : 0); }

/// `field >= count` or `field <= count`, for a count that may lie outside what the column holds.
Predicate Limit(const FieldRef& field, const KeyType& column, Comparison comparison, Int128 count) {
  if (column.family == KeyType::kFloat) {
    return Predicate::Compare(field, comparison, WordKey(FloatWord(static_cast<double>(count))));
  }
  if (std::optional<Key> key = CountKey(count, column)) {
    return Predicate::Compare(field, comparison, std::move(*key));
  }
  const bool all = (count < 0) == (comparison == Comparison::kGreaterEqual);
  return all ? Predicate::IsNotNull(field) : Predicate::False();
}

/// Returns a predicate that is true wherever the comparison may be true.
Predicate WhereTrue(const FieldRef& field, const KeyType& column, Comparison comparison,
                    const CastWindow& window) {
  using enum Comparison;
  const auto at_least = [&](Int128 count) { return Limit(field, column, kGreaterEqual, count); };
  const auto at_most = [&](Int128 count) { return Limit(field, column, kLessEqual, count); };
  switch (comparison) {
    case kLess:
      return at_most(window.exact ? window.low - 1 : window.high);
    case kLessEqual:
      return at_most(window.high);
    case kGreater:
      return at_least(window.exact ? window.high + 1 : window.low);
    case kGreaterEqual:
      return at_least(window.low);
    case kNotEqual:
      if (!window.exact) return Predicate::IsNotNull(field);
      return Predicate::Or({at_most(window.low - 1), at_least(window.high + 1)});
    case kEqual:
      break;
  }
  if (window.high - window.low >= kLongestList || column.family == KeyType::kFloat) {
    return Predicate::And({at_least(window.low), at_most(window.high)});
  }
  std::vector<Key> keys;
  for (Int128 count = window.low; count <= window.high; ++count) {
    if (std::optional<Key> key = CountKey(count, column)) keys.push_back(std::move(*key));
  }
  return Predicate::In(field, std::move(keys));
}

}  // namespace

std::optional<CastWindow> NumberWindow(const KeyType& column, Int128 digits, int scale) {
  const int finer = column.scale - scale;
  // Leaves room to widen the window without overflow.
  const Int128 limit = PowerOfTen(37 - std::clamp(finer, 0, 37));
  if (finer > 37 || digits > limit || digits < -limit) return std::nullopt;
  if (finer > 0) {
    const Int128 unit = PowerOfTen(finer);
    return CastWindow{digits * unit - unit / 2, digits * unit + unit / 2, false};
  }
  const Int128 unit = PowerOfTen(-finer);
  return CastWindow{CeilDivide(digits, unit), FloorDivide(digits, unit), true};
}

std::optional<CastWindow> FloatWindow(const KeyType& column, double constant, int precision) {
  const double count = constant * static_cast<double>(PowerOfTen(column.scale));
  if (!(std::abs(count) < 1e37)) return std::nullopt;
  // Tens of times the rounding error of the cast, and of the product above.
  const double slack = std::abs(count) * std::pow(10.0, 2 - precision);
  // The smallest decimals may round to zero as floats.
  const int underflow = column.scale > 30 ? 1 : 0;
  return CastWindow{static_cast<Int128>(std::ceil(count - slack)) - underflow,
                    static_cast<Int128>(std::floor(count + slack)) + underflow, false};
}

Int128 NanosOf(Int128 count, const KeyType& type) {
  return count * (type.family == KeyType::kDate ? kDay : PowerOfTen(9 - type.scale));
}

CastWindow TimeWindow(const KeyType& column, const KeyType& target, Int128 count,
                      const OffsetRange& offsets) {
  const Int128 unit = NanosOf(1, column);
  const Int128 target_unit = NanosOf(1, target);
  CastWindow nanos{NanosOf(count, target), NanosOf(count, target), true};
  if (target.family == KeyType::kDate) {
    nanos.high += kDay - 1;
  } else if (target_unit > unit) {
    nanos = {nanos.low - target_unit, nanos.high + target_unit, false};
  }
  // On its way through a zone or to a date, a time may be rounded to microseconds.
  if (unit == 1) nanos = {nanos.low - 1000, nanos.high + 1000, false};

  const bool to_zoned = IsZoned(target);
  if (to_zoned != IsZoned(column)) {
    nanos.low += Int128{1000} * (to_zoned ? offsets.min_micros : -offsets.max_micros);
    nanos.high += Int128{1000} * (to_zoned ? offsets.max_micros : -offsets.min_micros);
    nanos.exact = nanos.exact && offsets.min_micros == offsets.max_micros;
  }
  return WindowOfNanos(column, nanos);
}

CastWindow WindowOfNanos(const KeyType& column, const CastWindow& nanos) {
  const Int128 unit = NanosOf(1, column);
  const CastWindow window{CeilDivide(nanos.low, unit), FloorDivide(nanos.high, unit), nanos.exact};

  // Infinity is stored as the largest count, and stays above any c however far out that lies.
  const Int128 infinity = column.family == KeyType::kDate ? std::numeric_limits<int32_t>::max()
                                                          : std::numeric_limits<int64_t>::max();
  if (window.low > -infinity && window.high < infinity) return window;
  return {std::min(window.low, infinity), std::max(window.high, -infinity), false};
}

Predicate CompareThroughCast(const FieldRef& field, const KeyType& column, Comparison comparison,
                             const CastWindow& window) {
  return Predicate::Approximate(WhereTrue(field, column, comparison, window),
                                WhereTrue(field, column, Opposite(comparison), window));
}

}  // namespace hayfork
