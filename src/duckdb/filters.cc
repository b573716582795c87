#include "duckdb/filters.h"

#include <algorithm>

#include <arrow/type.h>

#include "core/predicate/ip_address.h"
#include "core/predicate/text_pattern.h"
#include "core/storage/partition_matcher.h"
#include "duckdb/comparison_types.h"
#include "duckdb/comparisons.h"
#include "duckdb/field_finder.h"

namespace hayfork {
namespace {

using duck::Expression;
using Type = duck::ExpressionType;

/// Reading n children takes DuckDB n² steps.
constexpr duck::idx_t kMostChildren = 2048;

bool IsConstant(const Expression& expression) {
  return expression.GetType() == Type::VALUE_CONSTANT;
}

bool IsCall(const Expression& expression, std::initializer_list<std::string_view> names) {
  return expression.GetType() == Type::BOUND_FUNCTION &&
         std::ranges::find(names, expression.GetFunctionName()) != names.end();
}

bool IsMembershipTest(const Expression& call) {
  return IsCall(call, {"contains", "list_contains", "array_contains", "list_has", "array_has"});
}

/// Whether `expression` is a constant list that holds nothing, or only NULL.
bool IsListOfNoValues(const Expression& expression) {
  if (!IsConstant(expression)) return false;
  const duck::Value list = expression.GetConstantValue();
  if (list.IsNull() || list.GetLogicalType().GetTypeId() != duck::LogicalTypeId::LIST) return false;
  const duck::idx_t count = list.GetChildCount();
  for (duck::idx_t i = 0; i < count; ++i) {
    if (!list.GetChild(i).IsNull()) return false;
  }
  return true;
}

/// Returns the arguments after the first, if all are constant text.
std::optional<std::vector<std::string>> TextArguments(const Expression& call) {
  std::vector<std::string> texts;
  for (duck::idx_t i = 1; i < call.GetChildCount(); ++i) {
    if (!IsConstant(call.GetChild(i))) return std::nullopt;
    const duck::Value value = call.GetChild(i).GetConstantValue();
    std::optional<Constant> text = value.IsNull() ? std::nullopt : ReadConstant(value);
    if (!text || text->type.family != KeyType::kText) return std::nullopt;
    texts.push_back(std::move(text->key));
  }
  return texts;
}

bool TestsElement(const Expression& expression) {
  if (IsCall(expression, {kElementMarker})) return true;
  const duck::idx_t count = expression.GetChildCount();
  for (duck::idx_t i = 0; i < count; ++i) {
    if (TestsElement(expression.GetChild(i))) return true;
  }
  return false;
}

/// Keeps only what a predicate says about the rows where it is true.
Predicate OneSided(Predicate predicate) {
  return Predicate::Approximate(std::move(predicate), Predicate::True());
}

/// Translates a comparison of text that is cast to the type of `value`, for a PartitionMatcher.
/// Nothing follows from its being false, since a TRY_CAST may have given NULL.
Predicate CompareCastText(FieldRef field, Comparison comparison, const duck::Value& value) {
  const std::optional<Constant> constant = value.IsNull() ? std::nullopt : ReadConstant(value);
  if (!constant || !constant->count) return Predicate::Unknown();
  const bool is_date = constant->type.SameKeys(*KeyTypeOf(*arrow::date32()));
  if (!is_date && !constant->type.SameKeys(*KeyTypeOf(*arrow::int64())))
    return Predicate::Unknown();
  field.column += is_date ? PartitionMatcher::kAsDate : PartitionMatcher::kAsBigint;
  return OneSided(Predicate::Compare(field, comparison, constant->key));
}

/// Returns whether `number comparison other` holds.
bool Holds(Int128 number, Comparison comparison, Int128 other) {
  using enum Comparison;
  if (number == other)
    return comparison == kEqual || comparison == kLessEqual || comparison == kGreaterEqual;
  if (number < other)
    return comparison == kNotEqual || comparison == kLess || comparison == kLessEqual;
  return Holds(other, Mirror(comparison), number);
}

/// Returns the number that `expression` is, if it is a constant whole number.
std::optional<Int128> WholeNumberOf(const Expression& expression) {
  if (!IsConstant(expression)) return std::nullopt;
  const duck::Value value = expression.GetConstantValue();
  const std::optional<Constant> number = value.IsNull() ? std::nullopt : ReadConstant(value);
  const bool is_whole =
      number && number->type.family == KeyType::kNumber && number->type.scale == 0;
  return is_whole ? number->count : std::nullopt;
}

/// Returns n for `left(x, n)` and `substr(x, 1, n)`. Even for a negative n, they give a start of x.
std::optional<Int128> CharactersTaken(const Expression& call) {
  if (IsCall(call, {"left"})) return WholeNumberOf(call.GetChild(1));
  const bool from_start = IsCall(call, {"substr", "substring"}) && call.GetChildCount() == 3 &&
                          WholeNumberOf(call.GetChild(1)) == 1;
  return from_start ? WholeNumberOf(call.GetChild(2)) : std::nullopt;
}

/// Returns the operand that a cast or a function of time makes of `argument`.
std::optional<Operand> Converted(const Expression& argument, std::optional<TimeFunction> function,
                                 const arrow::Schema& schema) {
  std::optional<Operand> operand = FindOperand(argument, schema);
  if (!operand) return std::nullopt;
  if (operand->wrapper == Operand::kNone && !function) {
    operand->wrapper = Operand::kCast;
    return operand;
  }
  const std::optional<KeyType> type =
      operand->wrapper == Operand::kNone ? operand->type : KeyTypeOf(argument.GetReturnType());
  if (!type ||
      (!IsMoment(*type) && type->family != KeyType::kNumber && type->family != KeyType::kFloat)) {
    return std::nullopt;
  }
  if (operand->wrapper == Operand::kCast) operand->conversions.push_back({operand->type});
  operand->conversions.push_back({*type, std::move(function)});
  operand->wrapper = Operand::kConversions;
  return operand;
}

/// Returns `ip(x)` for a call of `ip_in(x, network)`.
std::optional<Operand> AddressTestedBy(const Expression& call, const FieldFinder& fields) {
  if (!IsCall(call, {"ip_in"})) return std::nullopt;
  return fields.Computed(fields.ValueOrElementOf(call.GetChild(0)), FieldStep::kIp);
}

/// Translates `ip_in`. A malformed network rules out no row, so that the function reports it.
Predicate InNetwork(const FieldRef& address, const Expression& call) {
  if (IsConstant(call.GetChild(1)) && call.GetChild(1).GetConstantValue().IsNull()) {
    return Predicate::Null();
  }
  const std::optional<std::vector<std::string>> written = TextArguments(call);
  const std::optional<IpNetwork> network =
      written ? ParseIpNetwork(written->front()) : std::nullopt;
  if (!network) return Predicate::Unknown();
  Key first(BytesOfAddress(network->first));
  Key last(BytesOfAddress(network->last));
  if (first == last) return Predicate::Compare(address, Comparison::kEqual, std::move(first));
  Predicate range = Predicate::Compare(address, Comparison::kGreaterEqual, std::move(first));
  range.condition.upper = Bound{std::move(last)};
  return range;
}

class Translator {
 public:
  explicit Translator(const FilterTarget& target) : target_(target), fields_(target.schema) {}

  Predicate Translate(const Expression& expression) {
    const Type type = expression.GetType();
    if (type == Type::CONJUNCTION_AND) return Predicate::And(TranslateChildren(expression));
    if (type == Type::CONJUNCTION_OR) return Predicate::Or(TranslateChildren(expression));
    if (type == Type::OPERATOR_NOT) return Predicate::Not(Translate(expression.GetChild(0)));
    if (expression.GetChildCount() > kMostChildren) return Predicate::Unknown();
    // An index on elements does not know that a row has no other element.
    Predicate test = TranslateTest(expression);
    return TestsElement(expression) ? OneSided(std::move(test)) : test;
  }

 private:
  Predicate TranslateTest(const Expression& expression) {
    const Type type = expression.GetType();
    if (const std::optional<Comparison> comparison = ComparisonOfType(type)) {
      return Compare(expression.GetChild(0), *comparison, expression.GetChild(1));
    }
    // clang-format off
    switch (type) {
      case Type::OPERATOR_IS_NULL: return IsNull(expression.GetChild(0));
      case Type::OPERATOR_IS_NOT_NULL: return Predicate::Not(IsNull(expression.GetChild(0)));
      case Type::COMPARE_IN: return In(expression);
      case Type::COMPARE_NOT_IN: return Predicate::Not(In(expression));
      case Type::COMPARE_NOT_DISTINCT_FROM: return NotDistinct(expression);
      case Type::COMPARE_DISTINCT_FROM: return Predicate::Not(NotDistinct(expression));
      case Type::COMPARE_BETWEEN: return Between(expression);
      case Type::BOUND_FUNCTION: return Call(expression);
      default: return BareFlag(expression);
    }
    // clang-format on
  }

  std::vector<Predicate> TranslateChildren(const Expression& expression) {
    std::vector<Predicate> children;
    const duck::idx_t count = expression.GetChildCount();
    children.reserve(count);
    for (duck::idx_t i = 0; i < count; ++i) {
      children.push_back(Translate(expression.GetChild(i)));
    }
    return children;
  }

  std::optional<Operand> ColumnOf(const Expression& expression) const {
    return fields_.ValueOf(expression);
  }

  /// Translates `contains(list, x)` and similar calls. Nothing follows from their being false, as
  /// an index on elements does not know that a row has no other.
  Predicate ListTest(const Expression& call, const Operand& elements) {
    if (!IsConstant(call.GetChild(1))) return Predicate::Unknown();
    const duck::Value value = call.GetChild(1).GetConstantValue();
    if (value.IsNull()) return Predicate::Unknown();
    if (IsMembershipTest(call)) return OneSided(HasElement(elements, value));
    const bool any = IsCall(call, {"list_has_any", "array_has_any", "&&"});
    if (!any && !IsCall(call, {"list_has_all", "array_has_all", "@>"})) return Predicate::Unknown();
    std::vector<Predicate> each;
    for (duck::idx_t i = 0; i < value.GetChildCount(); ++i) {
      const duck::Value element = value.GetChild(i);
      if (!element.IsNull()) each.push_back(HasElement(elements, element));
    }
    return OneSided(any ? Predicate::Or(std::move(each)) : Predicate::And(std::move(each)));
  }

  Predicate HasElement(Operand elements, const duck::Value& value) {
    // A cast that only makes a list of an array.
    const std::optional<KeyType> type = KeyTypeOf(value.GetLogicalType());
    if (type && type->SameKeys(elements.type) && type->family != KeyType::kFloat) {
      elements.wrapper = Operand::kNone;
    }
    return Compare(elements, Comparison::kEqual, value);
  }

  Predicate Call(const Expression& call) {
    if (call.GetChildCount() < 2) return Predicate::Unknown();
    if (ColumnOf(call)) return BareFlag(call);
    // DuckDB turns the search of any other constant list into an IN.
    if (IsMembershipTest(call) && IsListOfNoValues(call.GetChild(0))) {
      return OneSided(Predicate::False());
    }
    if (const std::optional<Operand> address = AddressTestedBy(call, fields_)) {
      return InNetwork(address->field, call);
    }
    const std::optional<Operand> elements = fields_.ElementsOf(call.GetChild(0));
    return elements ? ListTest(call, *elements) : TextTest(call);
  }

  std::optional<Operand> OperandOf(const Expression& expression) const {
    return FindOperand(expression, target_.schema);
  }

  Predicate Compare(const Operand& operand, Comparison comparison, const duck::Value& value) {
    if (target_.for_listing && operand.wrapper == Operand::kCast &&
        operand.type.family == KeyType::kText)
      return CompareCastText(operand.field, comparison, value);
    return TranslateComparison(operand, comparison, value, target_.factory);
  }

  Predicate Compare(const Expression& left, Comparison comparison, const Expression& right) {
    if (IsConstant(left) && !IsConstant(right)) return Compare(right, Mirror(comparison), left);
    if (!IsConstant(right)) return Predicate::Unknown();
    if (IsCall(left, {"strpos", "instr", "position"})) return PositionTest(left, comparison, right);
    const std::optional<Operand> operand = OperandOf(left);
    return operand ? Compare(*operand, comparison, right.GetConstantValue()) : Predicate::Unknown();
  }

  /// A position is 0 unless the text holds the needle.
  Predicate PositionTest(const Expression& call, Comparison comparison,
                         const Expression& other) const {
    const std::optional<Operand> text = SearchedText(call);
    const std::optional<std::vector<std::string>> needle = TextArguments(call);
    const std::optional<Int128> position = WholeNumberOf(other);
    if (!text || !needle || !position) return Predicate::Unknown();
    Predicate found = Predicate::Approximate(
        Predicate::Contains(text->field, needle->front(), !text->is_plain_text()),
        Predicate::IsNotNull(text->field));
    return Holds(0, comparison, *position) ? Predicate::Not(std::move(found)) : found;
  }

  Predicate In(const Expression& expression) {
    const Expression tested = expression.GetChild(0);
    return AnyOf(expression.GetChildCount() - 1, [&](duck::idx_t i) {
      return Compare(tested, Comparison::kEqual, expression.GetChild(i + 1));
    });
  }

  /// Returns the OR of `count` equalities. Those on one field become one list, but they need not
  /// share a field: `'a7' IN (src, dst)` tests two.
  static Predicate AnyOf(duck::idx_t count, const std::function<Predicate(duck::idx_t)>& equality) {
    std::vector<Predicate> alternatives;
    alternatives.reserve(count);
    for (duck::idx_t i = 0; i < count; ++i) alternatives.push_back(equality(i));
    JoinLists(alternatives);
    return Predicate::Or(std::move(alternatives));
  }

  /// DuckDB also writes `a < x AND x < b` this way, and does not say which ends are open.
  Predicate Between(const Expression& expression) {
    const auto end = [&](Comparison comparison, duck::idx_t child) {
      return Compare(expression.GetChild(0), comparison, expression.GetChild(child));
    };
    return Predicate::Approximate(
        Predicate::And({end(Comparison::kGreaterEqual, 1), end(Comparison::kLessEqual, 2)}),
        Predicate::Or({end(Comparison::kLessEqual, 1), end(Comparison::kGreaterEqual, 2)}));
  }

  Predicate IsNull(const Expression& expression) const {
    const std::optional<Operand> column = ColumnOf(expression);
    return column ? Predicate::IsNull(column->field) : Predicate::Unknown();
  }

  Predicate NotDistinct(const Expression& expression) {
    const duck::idx_t side = IsConstant(expression.GetChild(0)) ? 1 : 0;
    const std::optional<Operand> column = ColumnOf(expression.GetChild(side));
    if (!column || !IsConstant(expression.GetChild(1 - side))) return Predicate::Unknown();
    const duck::Value value = expression.GetChild(1 - side).GetConstantValue();
    Predicate is_null = Predicate::IsNull(column->field);
    if (value.IsNull()) return is_null;
    return Predicate::And(
        {Predicate::Not(std::move(is_null)), Compare(*column, Comparison::kEqual, value)});
  }

  Predicate BareFlag(const Expression& expression) const {
    const std::optional<Operand> flag = OperandOf(expression);
    if (!flag || flag->type.family != KeyType::kBool || flag->wrapper != Operand::kNone)
      return Predicate::Unknown();
    return Predicate::Compare(flag->field, Comparison::kEqual, WordKey(SignedWord(1)));
  }

  /// Returns the text that `call` searches. Unless it is plain, all that is known of it is that it
  /// occurs in the field in some case.
  std::optional<Operand> SearchedText(const Expression& call) const {
    std::optional<Operand> text = OperandOf(call.GetChild(0));
    const bool is_text = text && text->type.family == KeyType::kText &&
                         text->wrapper != Operand::kCast && text->wrapper != Operand::kConversions;
    return is_text ? text : std::nullopt;
  }

  Predicate TextTest(const Expression& call) const {
    const std::optional<Operand> text = SearchedText(call);
    const std::optional<std::vector<std::string>> arguments =
        text ? TextArguments(call) : std::nullopt;
    if (!arguments) return Predicate::Unknown();
    const std::string& pattern = (*arguments)[0];
    const std::string extra = arguments->size() > 1 ? (*arguments)[1] : "";
    const bool plain = text->is_plain_text();

    const bool prefix = IsCall(call, {"prefix", "starts_with", "^@"});
    if (prefix && plain) return Predicate::StartsWith(text->field, pattern);
    if (prefix || IsCall(call, {"contains", "suffix", "ends_with"})) {
      return OneSided(Predicate::Contains(text->field, pattern, !plain));
    }
    if (plain && IsCall(call, {"regexp_matches", "regexp_full_match"})) {
      return RegexPredicate(text->field, pattern, extra);
    }
    const bool like = IsCall(call, {"~~", "!~~", "like_escape", "not_like_escape"});
    const bool ilike = IsCall(call, {"~~*", "!~~*", "ilike_escape", "not_ilike_escape"});
    if (!(like || ilike) || extra.size() > (plain ? 1 : 0)) return Predicate::Unknown();
    const auto escape = extra.empty() ? std::nullopt : std::optional(extra[0]);
    Predicate matches = LikePredicate(text->field, pattern, escape, ilike || !plain);
    if (!plain) matches = OneSided(std::move(matches));
    if (plain && ilike) {
      matches = Predicate::Approximate(
          Predicate::And({matches, LowerCaseRequiredBy(text->field, pattern, escape)}),
          Predicate::Not(matches));
    }
    const bool negated = IsCall(call, {"!~~", "!~~*", "not_like_escape", "not_ilike_escape"});
    return negated ? Predicate::Not(std::move(matches)) : matches;
  }

  const FilterTarget& target_;
  const FieldFinder fields_;
};

}  // namespace

Predicate TranslateFilter(const Expression& condition, const FilterTarget& target) {
  return Translator(target).Translate(condition);
}

std::optional<Operand> FindOperand(const Expression& expression, const arrow::Schema& schema) {
  const FieldFinder fields(schema);
  if (std::optional<Operand> field = fields.ValueOrElementOf(expression)) return field;
  // How DuckDB compares intervals, and what their keys do already.
  if (IsCall(expression, {"normalized_interval"}))
    return fields.ValueOrElementOf(expression.GetChild(0));
  if (expression.GetType() == Type::OPERATOR_CAST) {
    return Converted(expression.GetChild(0), std::nullopt, schema);
  }
  if (std::optional<TimeCall> call = ReadTimeCall(expression)) {
    return Converted(call->argument, std::move(call->function), schema);
  }
  const std::optional<Int128> characters = CharactersTaken(expression);
  if (!characters && !IsCall(expression, {"lower", "lcase", "upper", "ucase"})) return std::nullopt;
  std::optional<Operand> text = fields.ValueOrElementOf(expression.GetChild(0));
  if (!text || !text->is_plain_text()) return std::nullopt;
  text->wrapper = characters ? Operand::kStart : Operand::kCaseChange;
  text->characters = static_cast<int64_t>(characters.value_or(0));
  return text;
}

std::optional<FieldRef> FindTestedField(const Expression& expression, const arrow::Schema& schema) {
  const FieldFinder fields(schema);
  std::optional<Operand> tested = fields.ValueOrElementOf(expression);
  if (!tested) tested = fields.ElementsOf(expression);
  if (!tested) tested = AddressTestedBy(expression, fields);
  return tested ? std::optional(tested->field) : std::nullopt;
}

}  // namespace hayfork
