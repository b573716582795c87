#include "duckdb/plan/wrapped_conditions.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "duckdb/comparison_types.h"
#include "duckdb/field_finder.h"
#include "duckdb/filters.h"
#include "duckdb/plan/join_keys.h"
#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

using duckdb::BoundBetweenExpression;
using duckdb::BoundCastExpression;
using duckdb::BoundComparisonExpression;
using duckdb::BoundConstantExpression;
using duckdb::BoundFunctionExpression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using Children = std::vector<const duckdb::Expression*>;

/// Nested branches multiply the copies of a condition, up to this many.
constexpr size_t kMostCopies = 32;
/// Only so many leading parts of a row are put in order.
constexpr size_t kMostOrderedParts = 8;

/// These functions of text are NULL only if an argument is.
// clang-format off
constexpr std::string_view kStrictFunctions[] = {
    "!~~", "!~~*", "^@", "contains", "ends_with", "instr", "position", "prefix", "regexp_full_match",
    "regexp_matches", "starts_with", "strpos", "suffix", "upper", "~~", "~~*"};
// clang-format on

/// Takes IS NOT DISTINCT FROM for =, and IS DISTINCT FROM for <>.
Comparison ComparisonFor(ExpressionType type) {
  return ComparisonOfType(type).value_or(
      type == ExpressionType::COMPARE_DISTINCT_FROM ? Comparison::kNotEqual : Comparison::kEqual);
}

bool IsDistinctness(ExpressionType type) {
  return type == ExpressionType::COMPARE_DISTINCT_FROM ||
         type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

bool IsNullTest(ExpressionType type) {
  return type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_IS_NOT_NULL;
}

Children ChildrenOf(const duckdb::Expression& expression) {
  Children children;
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { children.push_back(&child); });
  return children;
}

bool Calls(const duckdb::Expression& expression, std::string_view name) {
  return expression.GetExpressionType() == ExpressionType::BOUND_FUNCTION &&
         expression.Cast<BoundFunctionExpression>().Function().GetName() == std::string(name);
}

/// Returns null unless `expression` is a constant.
const duckdb::Value* ValueOfConstant(const duckdb::Expression& expression) {
  if (expression.GetExpressionType() != ExpressionType::VALUE_CONSTANT) return nullptr;
  return &expression.Cast<BoundConstantExpression>().GetValue();
}

bool IsMarker(const duckdb::Expression& expression) {
  return Calls(expression, kElementMarker) || JoinKeys::OfMarker(expression);
}

/// Whether a row's value of `expression` follows from that row's values of its children.
bool DependsOnlyOnChildren(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_OPERATOR) {
    return expression.GetExpressionType() != ExpressionType::OPERATOR_TRY;
  }
  return expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION &&
         !IsMarker(expression);
}

/// Returns the first CASE or COALESCE in `expression`, or null.
const duckdb::Expression* FindChoice(const duckdb::Expression& expression) {
  if (expression.GetExpressionType() == ExpressionType::CASE_EXPR ||
      expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE) {
    return &expression;
  }
  if (!DependsOnlyOnChildren(expression)) return nullptr;
  for (const duckdb::Expression* child : ChildrenOf(expression)) {
    if (const duckdb::Expression* choice = FindChoice(*child)) return choice;
  }
  return nullptr;
}

/// Puts `branch` in the place of the node `choice`, and evaluates the parts that become constant.
void TakeBranch(duckdb::ClientContext& context, ExpressionPtr& expression,
                const duckdb::Expression* choice, const duckdb::Expression& branch) {
  if (expression.get() == choice) {
    expression = branch.Copy();
    return;
  }
  if (!DependsOnlyOnChildren(*expression)) return;
  bool has_only_constants = true;
  duckdb::ExpressionIterator::EnumerateChildren(*expression, [&](ExpressionPtr& child) {
    if (choice != nullptr && FindChoice(*child) == choice)
      TakeBranch(context, child, std::exchange(choice, nullptr), branch);
    has_only_constants &= ValueOfConstant(*child) != nullptr;
  });
  duckdb::Value value;
  if (has_only_constants && expression->IsFoldable() &&
      duckdb::ExpressionExecutor::TryEvaluateScalar(context, *expression, value)) {
    expression = duckdb::make_uniq<BoundConstantExpression>(std::move(value));
  }
}

/// Whether `value` can be NULL only if one of its children is.
bool IsStrict(const duckdb::Expression& value) {
  const ExpressionType type = value.GetExpressionType();
  if (BoundCastExpression::IsCast(value)) {
    const auto& cast = value.Cast<BoundFunctionExpression>();
    const duckdb::LogicalType& source = BoundCastExpression::Child(cast).GetReturnType();
    return !BoundCastExpression::IsTryCast(cast) && (source.IsNumeric() || source.IsTemporal());
  }
  return BoundComparisonExpression::IsComparison(value) ||
         value.GetExpressionClass() == ExpressionClass::BOUND_CONJUNCTION ||
         type == ExpressionType::OPERATOR_NOT || type == ExpressionType::COMPARE_BETWEEN ||
         type == ExpressionType::COMPARE_IN || type == ExpressionType::COMPARE_NOT_IN ||
         std::ranges::any_of(kStrictFunctions, [&](auto name) { return Calls(value, name); });
}

}  // namespace

std::optional<Predicate> WrappedConditions::Read(const duckdb::Expression& condition) {
  if (const duckdb::Value* constant = ValueOfConstant(condition)) {
    if (constant->IsNull()) return Predicate::Null();
    return constant->GetValue<bool>() ? Predicate::True() : Predicate::False();
  }
  if (std::optional<Predicate> test = TestOfTruth(condition)) return test;
  if (std::optional<Predicate> branches = ByBranches(condition)) return branches;
  return TestOfRow(condition);
}

// DuckDB writes `c IS TRUE` as `c IS NOT DISTINCT FROM true`, and so on.
std::optional<Predicate> WrappedConditions::TestOfTruth(const duckdb::Expression& condition) {
  const ExpressionType type = condition.GetExpressionType();
  if (!IsNullTest(type) && !BoundComparisonExpression::IsComparison(condition)) return std::nullopt;
  Children sides = ChildrenOf(condition);
  if (ValueOfConstant(*sides.front()) != nullptr) std::ranges::reverse(sides);
  const duckdb::Expression& tested = *sides.front();
  if (tested.GetReturnType().id() != duckdb::LogicalTypeId::BOOLEAN ||
      FindChoice(tested) == &tested || FindOperand(AsPublic(tested), schema_)) {
    return std::nullopt;
  }
  if (IsNullTest(type)) {
    Predicate is_null = Predicate::Approximate(WhereNull(tested), Predicate::True());
    return type == ExpressionType::OPERATOR_IS_NULL ? is_null : Predicate::Not(std::move(is_null));
  }
  const duckdb::Value* truth = ValueOfConstant(*sides.back());
  const Comparison comparison = ComparisonFor(type);
  if (truth == nullptr || truth->IsNull() ||
      (comparison != Comparison::kEqual && comparison != Comparison::kNotEqual)) {
    return std::nullopt;
  }
  Predicate equal = truth->GetValue<bool>() ? read_(tested) : Predicate::Not(read_(tested));
  if (IsDistinctness(type)) {
    equal = Predicate::Approximate(
        Relax(equal), Relax(Predicate::Or({Predicate::Not(equal), WhereNull(tested)})));
  }
  return comparison == Comparison::kEqual ? equal : Predicate::Not(std::move(equal));
}

// On each row, the condition is what it would be with one branch in the place of the choice.
std::optional<Predicate> WrappedConditions::ByBranches(const duckdb::Expression& condition) {
  const duckdb::Expression* choice = FindChoice(condition);
  if (choice == nullptr) return std::nullopt;
  // A CASE has a WHEN before each branch but the last.
  const bool is_case = choice->GetExpressionType() == ExpressionType::CASE_EXPR;
  const Children children = ChildrenOf(*choice);
  const size_t count = is_case ? children.size() / 2 + 1 : children.size();
  if (copies_ * count > kMostCopies) return Predicate::Unknown();
  const size_t outer_copies = std::exchange(copies_, copies_ * count);

  Predicate is_reached = Predicate::True();
  std::vector<Predicate> if_true;
  std::vector<Predicate> if_false;
  for (size_t i = 0; i < children.size(); ++i) {
    Predicate is_taken = is_reached;
    if (is_case && i + 1 < children.size()) {
      const duckdb::Expression& when = *children[i++];
      const Predicate holds = read_(when);
      is_taken.children.push_back(Relax(holds));
      is_reached.children.push_back(Relax(Predicate::Or({Predicate::Not(holds), WhereNull(when)})));
    } else {
      is_reached.children.push_back(WhereNull(*children[i]));
    }
    ExpressionPtr copy = condition.Copy();
    TakeBranch(context_, copy, FindChoice(*copy), *children[i]);
    const Predicate outcome = read_(*copy);
    if_true.push_back(Relax(Predicate::And({is_taken, outcome})));
    if_false.push_back(Relax(Predicate::And({is_taken, Predicate::Not(outcome)})));
  }
  copies_ = outer_copies;
  return Predicate::Approximate(Predicate::Or(std::move(if_true)),
                                Predicate::Or(std::move(if_false)));
}

Predicate WrappedConditions::WhereNull(const duckdb::Expression& value) const {
  // A list or a row may hold a NULL.
  if (value.GetReturnType().IsNested()) return Predicate::True();
  if (const duckdb::Value* constant = ValueOfConstant(value)) {
    return constant->IsNull() ? Predicate::True() : Predicate::False();
  }
  const ExpressionType type = value.GetExpressionType();
  if (IsNullTest(type) || IsDistinctness(type)) return Predicate::False();
  if (!IsStrict(value)) {
    const std::optional<Operand> field = FieldFinder(schema_).ValueOf(AsPublic(value));
    return field ? Predicate::IsNull(field->field) : Predicate::True();
  }
  std::vector<Predicate> causes;
  for (const duckdb::Expression* child : ChildrenOf(value)) causes.push_back(WhereNull(*child));
  return Relax(Predicate::Or(std::move(causes)));
}

std::optional<Predicate> WrappedConditions::TestOfRow(const duckdb::Expression& condition) {
  const ExpressionType type = condition.GetExpressionType();
  if (BoundComparisonExpression::IsComparison(condition)) {
    const Children sides = ChildrenOf(condition);
    return CompareRows(*sides[0], type, *sides[1]);
  }
  if (type != ExpressionType::COMPARE_BETWEEN) return std::nullopt;
  const auto& between = condition.Cast<BoundFunctionExpression>();
  const duckdb::Expression& row = BoundBetweenExpression::Input(between);
  std::optional<Predicate> lower =
      CompareRows(row, BoundBetweenExpression::LowerComparisonType(between),
                  BoundBetweenExpression::LowerBound(between));
  std::optional<Predicate> upper =
      CompareRows(row, BoundBetweenExpression::UpperComparisonType(between),
                  BoundBetweenExpression::UpperBound(between));
  if (!lower || !upper) return std::nullopt;
  return Predicate::And({*std::move(lower), *std::move(upper)});
}

std::optional<Predicate> WrappedConditions::CompareRows(const duckdb::Expression& left,
                                                        ExpressionType type,
                                                        const duckdb::Expression& right) {
  const bool is_mirrored = ValueOfConstant(left) != nullptr;
  const duckdb::Value* row = ValueOfConstant(is_mirrored ? left : right);
  if (row == nullptr || row->IsNull()) return std::nullopt;
  const Expressions parts = PartsOfRow(context_, is_mirrored ? right : left);
  if (parts.empty()) return std::nullopt;
  const Comparison comparison = is_mirrored ? Mirror(ComparisonFor(type)) : ComparisonFor(type);
  const auto& values = duckdb::StructValue::GetChildren(*row);
  return Predicate::Approximate(WhereRowIs(parts, comparison, values),
                                WhereRowIs(parts, Opposite(comparison), values));
}

// Inside a row, DuckDB takes NULL for a value that equals itself and lies above all others.
Predicate WrappedConditions::WherePartIs(const duckdb::Expression& part, Comparison comparison,
                                         const duckdb::Value& value) {
  using enum Comparison;
  if (value.IsNull()) {
    if (comparison == kGreater) return Predicate::False();
    return comparison == kEqual || comparison == kGreaterEqual ? WhereNull(part)
                                                               : Predicate::True();
  }
  if (part.GetReturnType().IsNested()) return Predicate::True();
  Predicate compared = Relax(read_(
      *BoundComparisonExpression::Create(TypeOfComparison<ExpressionType>(comparison), part.Copy(),
                                         duckdb::make_uniq<BoundConstantExpression>(value))));
  if (comparison == kEqual || comparison == kLess || comparison == kLessEqual) return compared;
  return Predicate::Or({std::move(compared), WhereNull(part)});
}

Predicate WrappedConditions::WhereRowIs(const Expressions& parts, Comparison comparison,
                                        const duckdb::vector<duckdb::Value>& values) {
  using enum Comparison;
  const auto part_is = [&](size_t i, Comparison wanted) {
    return WherePartIs(*parts[i], wanted, values[i]);
  };
  if (comparison == kEqual || comparison == kNotEqual) {
    Predicate all_or_any = comparison == kEqual ? Predicate::True() : Predicate::False();
    for (size_t i = 0; i < parts.size(); ++i) all_or_any.children.push_back(part_is(i, comparison));
    return all_or_any;
  }
  const bool is_below = comparison == kLess || comparison == kLessEqual;
  const Comparison loose = is_below ? kLessEqual : kGreaterEqual;
  size_t i = std::min(parts.size(), kMostOrderedParts) - 1;
  Predicate rest = part_is(i, i + 1 == parts.size() ? comparison : loose);
  while (i-- > 0) {
    rest = Predicate::Or({part_is(i, is_below ? kLess : kGreater),
                          Predicate::And({part_is(i, kEqual), std::move(rest)})});
  }
  // The first term adds nothing to the meaning, but gives the first part's indexes a single range.
  return Predicate::And({part_is(0, loose), std::move(rest)});
}

Expressions PartsOfRow(duckdb::ClientContext& context, const duckdb::Expression& row) {
  if (!duckdb::StructType::IsStruct(row.GetReturnType())) return {};
  if (Calls(row, "row")) return CopyOf(row.Cast<BoundFunctionExpression>().GetChildren());
  if (!BoundCastExpression::IsCast(row)) return {};
  const auto& cast = row.Cast<BoundFunctionExpression>();
  const duckdb::Expression& inner = BoundCastExpression::Child(cast);
  // A cast from a struct with names would match its members by name.
  if (BoundCastExpression::IsTryCast(cast) || !Calls(inner, "row")) return {};
  Expressions parts = PartsOfRow(context, inner);
  const auto& types = duckdb::StructType::GetChildTypes(row.GetReturnType());
  if (types.size() != parts.size()) return {};
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = BoundCastExpression::AddCastToType(context, std::move(parts[i]), types[i].second);
  }
  return parts;
}

}  // namespace hayfork::planning
