#include "sql/duck/comparisons.h"

#include <algorithm>

#include "predicate/cast_window.h"

namespace hayfork {
namespace {

bool IsMoment(const KeyType& type) {
  return type.family == KeyType::kDate || type.family == KeyType::kTimestamp ||
         type.family == KeyType::kZonedTimestamp;
}

/// Asks DuckDB's own cast, every 6 hours over the days within which a zone can move a moment.
/// No zone has changed its clocks and changed them back in less.
std::optional<ZoneOffsets> OffsetsAround(Int128 micros, duck::Factory& factory) {
  constexpr int64_t kHour = 3'600'000'000;
  constexpr int64_t kYear = kHour * 24 * 365;
  if (micros < -10'000 * Int128{kYear} || micros > 10'000 * Int128{kYear}) return std::nullopt;
  const duck::LogicalType zoned = factory.CreateType(duck::LogicalTypeId::TIMESTAMP_TZ);
  ZoneOffsets offsets{INT64_MAX, INT64_MIN};
  for (int hours = -54; hours <= 78; hours += 6) {
    const int64_t local = static_cast<int64_t>(micros) + hours * kHour;
    const duck::Value utc =
        duck::Value::Create(factory, duck::timestamp_t{local}).Cast(factory, zoned);
    const int64_t offset = local - utc.Get<duck::timestamp_tz_t>().micros;
    offsets = {std::min(offsets.min_micros, offset), std::max(offsets.max_micros, offset)};
  }
  return offsets;
}

std::optional<CastWindow> WindowOf(const KeyType& column, const Constant& constant,
                                   duck::Factory& factory) {
  const KeyType& target = constant.type;
  if (column.family == KeyType::kNumber && target.family == KeyType::kFloat) {
    return FloatWindow(column, constant.real, target.precision);
  }
  if (!constant.count) return std::nullopt;
  if (column.family == KeyType::kNumber && target.family == KeyType::kNumber) {
    return NumberWindow(column, *constant.count, target.scale);
  }
  if (!IsMoment(column) || !IsMoment(target)) return std::nullopt;
  std::optional<ZoneOffsets> offsets = ZoneOffsets();
  if ((column.family == KeyType::kZonedTimestamp) != (target.family == KeyType::kZonedTimestamp)) {
    offsets = OffsetsAround(NanosOf(*constant.count, target) / 1000, factory);
  }
  if (!offsets) return std::nullopt;
  return TimeWindow(column, target, *constant.count, *offsets);
}

}  // namespace

Predicate TranslateComparison(const Operand& operand, Comparison comparison,
                              const duck::Value& value, duck::Factory& factory) {
  if (value.IsNull()) return Predicate::Null();
  std::optional<Constant> constant = ReadConstant(value);
  if (!constant) return Predicate::Unknown();
  const bool equality = comparison == Comparison::kEqual || comparison == Comparison::kNotEqual;

  if (operand.wrapper == Operand::kCaseChange) {
    if (!equality) return Predicate::Unknown();
    Predicate equal = Predicate::Estimate(
        Predicate::Contains(operand.field, std::move(constant->key), true), Predicate::True());
    return comparison == Comparison::kEqual ? equal : Predicate::Not(std::move(equal));
  }
  // FLOAT to DOUBLE keeps every value, and a FLOAT's key is a DOUBLE's already.
  const bool widens =
      operand.type.family == KeyType::kFloat && constant->type.precision >= operand.type.precision;
  if ((operand.wrapper == Operand::kNone || widens) && constant->type.SameKeys(operand.type)) {
    if (!equality && operand.type.family == KeyType::kUnordered) return Predicate::Unknown();
    return Predicate::Compare(operand.field, comparison, std::move(constant->key));
  }
  const std::optional<CastWindow> window =
      operand.wrapper == Operand::kCast ? WindowOf(operand.type, *constant, factory) : std::nullopt;
  if (!window) return Predicate::Unknown();
  return CompareThroughCast(operand.field, operand.type, comparison, *window);
}

}  // namespace hayfork
