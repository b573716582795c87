#include "duckdb/comparisons.h"

#include "core/predicate/cast_window.h"

namespace hayfork {
namespace {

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
  std::optional<OffsetRange> offsets = OffsetRange();
  if (IsZoned(column) != IsZoned(target)) {
    offsets = OffsetsAround(NanosOf(*constant.count, target), factory);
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
    Predicate equal = Predicate::Approximate(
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
  std::optional<CastWindow> window;
  if (operand.wrapper == Operand::kCast) window = WindowOf(operand.type, *constant, factory);
  if (operand.wrapper == Operand::kTimeFunction) {
    window = FunctionWindow(operand.function, operand.type, *constant, factory);
  }
  if (!window) return Predicate::Unknown();
  return CompareThroughCast(operand.field, operand.type, comparison, *window);
}

}  // namespace hayfork
