#include "duckdb/comparisons.h"

#include <algorithm>
#include <span>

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

/// Returns one end of a window of values of `type` as a constant, if it is finite.
std::optional<Constant> EndOfWindow(Int128 count, const KeyType& type) {
  const Int128 infinity = type.family == KeyType::kDate ? INT32_MAX : INT64_MAX;
  if (count >= infinity || count <= -infinity) return std::nullopt;
  return Constant{.type = type, .count = count, .real = static_cast<double>(count)};
}

/// Returns the window of the innermost argument, where the outermost conversion gives `constant`.
std::optional<CastWindow> WindowThrough(std::span<const Conversion> conversions,
                                        const Constant& constant, duck::Factory& factory) {
  const Conversion& inner = conversions.front();
  const auto window_of = [&](const Constant& result) {
    return inner.function ? FunctionWindow(*inner.function, inner.argument, result, factory)
                          : WindowOf(inner.argument, result, factory);
  };
  if (conversions.size() == 1) return window_of(constant);
  const std::optional<CastWindow> outer = WindowThrough(conversions.subspan(1), constant, factory);
  if (!outer) return std::nullopt;
  const std::optional<Constant> low = EndOfWindow(outer->low, conversions[1].argument);
  const std::optional<Constant> high = EndOfWindow(outer->high, conversions[1].argument);
  if (!low || !high) return std::nullopt;
  const std::optional<CastWindow> first = window_of(*low);
  const std::optional<CastWindow> last = window_of(*high);
  if (!first || !last) return std::nullopt;
  return CastWindow{first->low, last->high, /*exact=*/false};
}

Predicate CompareConverted(const Operand& operand, Comparison comparison, const Constant& constant,
                           duck::Factory& factory) {
  using enum Comparison;
  const auto compare = [&](Comparison how, const Constant& with) {
    const std::optional<CastWindow> window = WindowThrough(operand.conversions, with, factory);
    return window ? CompareThroughCast(operand.field, operand.type, how, *window)
                  : Predicate::Unknown();
  };
  if (constant.type.family != KeyType::kText || comparison == kEqual || comparison == kNotEqual) {
    return compare(comparison, constant);
  }
  // As text, a year of five digits may sort below any year of four.
  const bool is_below = comparison == kLess || comparison == kLessEqual;
  const Predicate below = compare(is_below ? comparison : Opposite(comparison), constant);
  const Predicate far = compare(kGreaterEqual, {.type = constant.type, .key = "9999"});
  Predicate sorts_below =
      Predicate::Approximate(Predicate::Or({below, far}), Predicate::Not(below));
  return is_below ? sorts_below : Predicate::Not(std::move(sorts_below));
}

/// Returns a predicate that is true wherever the first characters of a field compare so with
/// `text`.
Predicate WhereStartIs(const Operand& start, Comparison comparison, const Key& text) {
  using enum Comparison;
  if (comparison == kEqual) return Predicate::StartsWith(start.field, text);
  // A text is never less than its start.
  if (comparison == kGreater || comparison == kGreaterEqual) {
    return Predicate::Compare(start.field, comparison, text);
  }
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const std::optional<Key> end = comparison == kLess ? text : KeyAfterPrefix(text);
  if (comparison == kNotEqual || !end ||
      std::ranges::count_if(text, starts_character) > start.characters) {
    return Predicate::IsNotNull(start.field);
  }
  return Predicate::Compare(start.field, kLess, *end);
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
  if (operand.wrapper == Operand::kStart) {
    return Predicate::Approximate(WhereStartIs(operand, comparison, constant->key),
                                  WhereStartIs(operand, Opposite(comparison), constant->key));
  }
  if (operand.wrapper == Operand::kConversions) {
    return CompareConverted(operand, comparison, *constant, factory);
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
  if (!window) return Predicate::Unknown();
  return CompareThroughCast(operand.field, operand.type, comparison, *window);
}

}  // namespace hayfork
