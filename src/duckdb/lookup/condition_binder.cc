#include "duckdb/lookup/condition_binder.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/scalar.h>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "duckdb/field_finder.h"
#include "duckdb/lookup/argument_tags.h"
#include "duckdb/lookup/casts.h"
#include "duckdb/lookup/lookup_functions.h"
#include "duckdb/plan/lowering.h"

namespace hayfork::lookup {
namespace {

using duckdb::Expression;
using duckdb::ExpressionType;
using planning::Expressions;

constexpr const char* kOtherCondition = "a condition other than a comparison of a column";

/// Returns the arguments if `expression` calls the function `name`.
const Expressions* CallOf(const Expression& expression, const char* name) {
  if (expression.GetExpressionType() != ExpressionType::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.Function().GetName() == name ? &call.GetChildren() : nullptr;
}

/// Returns the form that `expression` gives to an operand, which is kPlain unless it is a call.
LookupOperand::Form FormOf(const Expression& expression) {
  if (expression.GetExpressionType() != ExpressionType::BOUND_FUNCTION)
    return LookupOperand::kPlain;
  const LookupFunction* function = FindLookupFunction(
      expression.Cast<duckdb::BoundFunctionExpression>().Function().GetName().GetIdentifierName());
  return function != nullptr ? function->form : LookupOperand::kPlain;
}

const Expression& WithoutCasts(const Expression& expression) {
  const Expression* inner = &expression;
  while (const Expression* input = CastInput(*inner)) inner = input;
  return *inner;
}

/// Returns the tag of the argument that `expression` is, under any casts. The binder casts a
/// parameter to its own type, and then the tag is on that cast and not on the constant.
std::optional<ArgumentTag> ArgumentOf(const Expression& expression) {
  if (WithoutCasts(expression).GetExpressionType() != ExpressionType::VALUE_CONSTANT) return {};
  const Expression* input = CastInput(expression);
  const std::optional<ArgumentTag> inner = input != nullptr ? ArgumentOf(*input) : std::nullopt;
  return inner ? inner : TagOf(expression);
}

/// Whether `expression` has one value whenever it is computed in one time zone.
bool IsPlainConstant(const Expression& expression) {
  if (expression.GetExpressionType() == ExpressionType::VALUE_CONSTANT) return true;
  bool plain = CastInput(expression) != nullptr || CallOf(expression, "-") != nullptr ||
               FormOf(expression) != LookupOperand::kPlain ||
               duckdb::BoundComparisonExpression::IsComparison(expression);
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& child) { plain = plain && IsPlainConstant(child); });
  return plain;
}

Comparison ComparisonOf(ExpressionType type) {
  // clang-format off
  switch (type) {
    case ExpressionType::COMPARE_EQUAL:
    case ExpressionType::COMPARE_NOT_DISTINCT_FROM: return Comparison::kEqual;
    case ExpressionType::COMPARE_NOTEQUAL:
    case ExpressionType::COMPARE_DISTINCT_FROM: return Comparison::kNotEqual;
    case ExpressionType::COMPARE_LESSTHAN: return Comparison::kLess;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Comparison::kLessEqual;
    case ExpressionType::COMPARE_GREATERTHAN: return Comparison::kGreater;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Comparison::kGreaterEqual;
    default: throw NotALookup(kOtherCondition);
  }
  // clang-format on
}

/// Joins tests by AND or by OR. Alternatives such as `id = 1 OR id = 2` become one list.
LookupCondition Joined(bool all, std::vector<LookupCondition> tests) {
  LookupCondition joined{.kind = all ? LookupCondition::kAnd : LookupCondition::kOr};
  const auto is_list = [](const LookupCondition& test) {
    return test.kind == LookupCondition::kCompare && test.comparison == Comparison::kEqual;
  };
  std::vector<LookupCondition>& children = joined.children;
  for (LookupCondition& test : tests) {
    if (test.kind == joined.kind) {
      std::ranges::move(test.children, std::back_inserter(children));
    } else if (!all && !children.empty() && is_list(test) && is_list(children.back()) &&
               test.field == children.back().field) {
      std::ranges::move(test.operands, std::back_inserter(children.back().operands));
    } else {
      children.push_back(std::move(test));
    }
  }
  if (children.size() == 1) return std::move(children[0]);
  return joined;
}

}  // namespace

void ConditionBinder::Define(duckdb::TableIndex table, size_t column, Meaning meaning) {
  meanings_.insert_or_assign({table.index, column}, std::move(meaning));
}

const Meaning* ConditionBinder::MeaningOf(const Expression& expression) const {
  if (expression.GetExpressionType() != ExpressionType::BOUND_COLUMN_REF) return nullptr;
  const duckdb::ColumnBinding& binding =
      expression.Cast<duckdb::BoundColumnRefExpression>().Binding();
  const auto found = meanings_.find({binding.table_index.index, binding.column_index.GetIndex()});
  const duckdb::LogicalType& type = expression.GetReturnType();
  if (type.id() == duckdb::LogicalTypeId::VARCHAR &&
      !duckdb::StringType::GetCollation(type).empty())
    throw NotALookup("a collation");
  return found != meanings_.end() ? &found->second : nullptr;
}

const LookupOutput* ConditionBinder::OutputOf(const Expression& expression) const {
  return std::get_if<LookupOutput>(MeaningOf(expression));
}

std::optional<LookupField> ConditionBinder::ColumnOf(const Expression& expression) const {
  const LookupOutput* output = OutputOf(expression);
  if (output == nullptr || output->kind != LookupOutput::kColumn) return std::nullopt;
  return output->field;
}

std::optional<ConditionBinder::TypedField> ConditionBinder::FieldOf(const Expression& expression) {
  if (const auto column = ColumnOf(expression))
    return TypedField{*column, expression.GetReturnType()};
  if (const Expression* input = CastInput(expression)) {
    std::optional<TypedField> field = FieldOf(*input);
    if (field && !KeepsValues(input->GetReturnType(), expression.GetReturnType())) {
      throw NotALookup("a column is compared as " + expression.GetReturnType().ToString());
    }
    return field;
  }
  std::vector<std::optional<LookupField>> columns;
  planning::ExpressionPtr numbered = expression.Copy();
  planning::ReplaceColumns(numbered, [&](const Expression& each) -> planning::ExpressionPtr {
    const std::optional<LookupField>& column = columns.emplace_back(ColumnOf(each));
    if (!column) return nullptr;
    return duckdb::make_uniq<duckdb::BoundColumnRefExpression>(
        each.GetReturnType(), duckdb::ColumnBinding(duckdb::TableIndex(0),
                                                    duckdb::ProjectionIndex(column->field.column)));
  });
  const std::optional<LookupField> column = columns.size() == 1 ? columns[0] : std::nullopt;
  if (!column) return std::nullopt;
  const FieldFinder finder(*reading_.tables[column->table].definition().schema);
  const std::optional<Operand> value = finder.ValueOf(planning::AsPublic(*numbered));
  if (!value || value->wrapper != Operand::kNone) return std::nullopt;
  PinArguments(expression);
  return TypedField{{column->table, value->field}, expression.GetReturnType()};
}

ConditionBinder::TypedField ConditionBinder::RequireField(const Expression& expression) {
  std::optional<TypedField> field = FieldOf(expression);
  if (!field) throw NotALookup(kOtherCondition);
  return *std::move(field);
}

void ConditionBinder::PinArguments(const Expression& expression) {
  if (const std::optional<ArgumentTag> tag = TagOf(expression)) {
    pinned_.insert(tag->argument);
    reading_.may_vary[tag->argument] = false;
  }
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& each) { PinArguments(each); });
}

std::shared_ptr<arrow::Array> ConditionBinder::ConstantOf(const Expression& expression,
                                                          bool may_be_null) {
  if (!IsPlainConstant(expression)) return nullptr;
  PinArguments(expression);
  const duckdb::Value value = duckdb::ExpressionExecutor::EvaluateScalar(context_, expression);
  if (value.IsNull() && !may_be_null) throw NotALookup("a constant is NULL");
  // ToArrow would give the type in which a table stores such a column.
  if (expression.GetReturnType() == duckdb::LogicalType::SQLNULL)
    return std::make_shared<arrow::NullArray>(1);
  duckdb::DataChunk chunk;
  chunk.Initialize(context_, {expression.GetReturnType()});
  chunk.data[0].Append(value);
  return planning::ToArrow(context_, chunk)->column(0);
}

// The casts that DuckDB adds depend on the argument's type, and change no value that the field can
// hold. The lane takes no other value, so only the statement's own casts matter.
LookupOperand ConditionBinder::OperandOf(const Expression& expression,
                                         const duckdb::LogicalType& field) {
  LookupOperand operand{FormOf(expression)};
  const Expression* inner =
      operand.form == LookupOperand::kPlain
          ? &expression
          : expression.Cast<duckdb::BoundFunctionExpression>().GetChildren()[0].get();
  const std::optional<ArgumentTag> tag = ArgumentOf(*inner);
  if (!tag || pinned_.contains(tag->argument)) {
    const std::shared_ptr<arrow::Array> value = ConstantOf(expression);
    if (!value) throw NotALookup("a column is compared with an expression");
    return {.form = LookupOperand::kFixed, .value = OrThrow(value->GetScalar(0))};
  }
  if (tag->is_negated && operand.form != LookupOperand::kPlain) throw NotALookup(kOtherCondition);
  if (tag->is_negated) operand.form = LookupOperand::kNegated;
  for (; inner != nullptr; inner = CastInput(*inner)) {
    if (!TagOf(*inner).value_or(ArgumentTag()).is_cast) continue;
    const duckdb::LogicalType& type = inner->GetReturnType();
    const bool is_list = type.id() == duckdb::LogicalTypeId::LIST;
    const auto largest =
        LargestUnchanged(is_list ? duckdb::ListType::GetChildType(type) : type, field);
    if (!largest || operand.form == LookupOperand::kUnhex) {
      throw NotALookup("a value for a " + field.ToString() + " is cast to " + type.ToString());
    }
    if (operand.largest == 0 || *largest < operand.largest) operand.largest = *largest;
  }
  operand.argument = tag->argument;
  reading_.may_vary[operand.argument] = true;
  return operand;
}

void ConditionBinder::ReadPattern(const Expression& pattern, const duckdb::LogicalType& field,
                                  std::vector<LookupOperand>* parts) {
  // The parameter is only there to keep the parts from being folded (argument_tags.cc).
  if (pattern.GetExpressionType() == ExpressionType::VALUE_PARAMETER) return;
  const Expressions* joined = CallOf(pattern, "||");
  if (joined == nullptr) return parts->push_back(OperandOf(pattern, field));
  for (const auto& part : *joined) ReadPattern(*part, field, parts);
}

LookupCondition ConditionBinder::IsInList(const Expression& value, const Expression& list) {
  const TypedField field = RequireField(value);
  LookupCondition test{.field = field.field};
  if (const Expressions* elements = CallOf(list, "list_value")) {
    for (const auto& each : *elements) test.operands.push_back(OperandOf(*each, field.type));
    return test;
  }
  LookupOperand& operand = test.operands.emplace_back(OperandOf(list, field.type));
  if (operand.form != LookupOperand::kPlain) throw NotALookup("ANY of an expression");
  operand.form = LookupOperand::kList;
  return test;
}

LookupCondition ConditionBinder::CompareRows(const Expression& fields, Comparison comparison,
                                             const Expression& values) {
  // Returns a row's members, if its casts change none of them.
  const auto members = [](const Expression& row, bool of_fields) -> const Expressions& {
    const Expression* input = CastInput(row);
    const Expressions* found = CallOf(input != nullptr ? *input : row, "row");
    if (found == nullptr) throw NotALookup(kOtherCondition);
    for (size_t i = 0; input != nullptr && i < found->size(); ++i) {
      const Expression& member = *(*found)[i];
      const auto& types = duckdb::StructType::GetChildTypes(row.GetReturnType());
      const bool is_argument = !of_fields && ArgumentOf(member);
      if (!is_argument && !KeepsValues(member.GetReturnType(), types.at(i).second))
        throw NotALookup("a row is compared as " + row.GetReturnType().ToString());
    }
    return *found;
  };
  const Expressions& left = members(fields, true);
  const Expressions& right = members(values, false);
  LookupCondition test{.kind = LookupCondition::kRow, .comparison = comparison};
  for (size_t i = 0; i < left.size(); ++i) {
    const TypedField field = RequireField(*left[i]);
    if (field.field.field.is_nested()) throw NotALookup("a row of nested fields");
    test.children.push_back(
        {.field = field.field, .operands = {OperandOf(*right.at(i), field.type)}});
  }
  if (comparison == Comparison::kEqual) test.kind = LookupCondition::kAnd;
  return test;
}

LookupCondition ConditionBinder::Compare(const Expression& left, ExpressionType type,
                                         const Expression& right, bool negated) {
  const Comparison comparison = negated ? Opposite(ComparisonOf(type)) : ComparisonOf(type);
  if (CallOf(WithoutCasts(left), "row") != nullptr) {
    return left.IsFoldable() ? CompareRows(right, Mirror(comparison), left)
                             : CompareRows(left, comparison, right);
  }
  const bool null_is_value = type == ExpressionType::COMPARE_DISTINCT_FROM ||
                             type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  const std::optional<TypedField> first = FieldOf(left);
  const std::optional<TypedField> second = FieldOf(right);
  if (first && second && !null_is_value) {
    return {LookupCondition::kColumns, first->field, comparison, {}, second->field};
  }
  const std::optional<TypedField>& field = first ? first : second;
  if (!field) throw NotALookup(kOtherCondition);
  LookupCondition test{LookupCondition::kCompare,
                       field->field,
                       first ? comparison : Mirror(comparison),
                       {OperandOf(first ? right : left, field->type)}};
  if (!null_is_value || comparison == Comparison::kEqual) return test;
  return Joined(false, {{LookupCondition::kIsNull, field->field}, std::move(test)});
}

LookupCondition ConditionBinder::ReadIn(const Expressions& operands, bool negated) {
  std::vector<LookupCondition> tests;
  for (const auto& each : std::span(operands).subspan(1)) {
    tests.push_back(Compare(*operands[0], ExpressionType::COMPARE_EQUAL, *each, negated));
  }
  return Joined(negated, std::move(tests));
}

LookupCondition ConditionBinder::Read(const Expression& condition, bool negated) {
  using Between = duckdb::BoundBetweenExpression;
  using Compared = duckdb::BoundComparisonExpression;
  const ExpressionType type = condition.GetExpressionType();
  const auto operands = [&]() -> const Expressions& {
    return condition.Cast<duckdb::BoundOperatorExpression>().GetChildren();
  };
  if (const std::shared_ptr<arrow::Array> constant = ConstantOf(condition)) {
    return Joined(OrThrow(constant->GetScalar(0))->Equals(arrow::BooleanScalar(!negated)), {});
  }
  if (const auto* test = std::get_if<LookupCondition>(MeaningOf(condition)); test && !negated)
    return *test;
  if (Compared::IsComparison(condition)) {
    const auto& call = condition.Cast<duckdb::BoundFunctionExpression>();
    return Compare(Compared::Left(call), type, Compared::Right(call), negated);
  }
  const Expressions* unlike = CallOf(condition, "!~~");
  if (const Expressions* like = unlike != nullptr ? unlike : CallOf(condition, "~~")) {
    const TypedField field = RequireField(*(*like)[0]);
    LookupCondition test{
        (unlike != nullptr) == negated ? LookupCondition::kLike : LookupCondition::kNotLike,
        field.field};
    ReadPattern(*(*like)[1], field.type, &test.operands);
    return test;
  }
  switch (type) {
    case ExpressionType::OPERATOR_NOT:
      return Read(*operands()[0], !negated);
    case ExpressionType::CONJUNCTION_AND:
    case ExpressionType::CONJUNCTION_OR: {
      std::vector<LookupCondition> tests;
      for (const auto& term : condition.Cast<duckdb::BoundConjunctionExpression>().GetChildren()) {
        tests.push_back(Read(*term, negated));
      }
      return Joined((type == ExpressionType::CONJUNCTION_AND) != negated, std::move(tests));
    }
    case ExpressionType::OPERATOR_IS_NULL:
    case ExpressionType::OPERATOR_IS_NOT_NULL: {
      const bool is_null = (type == ExpressionType::OPERATOR_IS_NULL) != negated;
      return {is_null ? LookupCondition::kIsNull : LookupCondition::kIsNotNull,
              RequireField(*operands()[0]).field};
    }
    case ExpressionType::COMPARE_IN:
    case ExpressionType::COMPARE_NOT_IN:
      return ReadIn(operands(), (type == ExpressionType::COMPARE_NOT_IN) != negated);
    case ExpressionType::COMPARE_BETWEEN: {
      const auto& call = condition.Cast<duckdb::BoundFunctionExpression>();
      const Expression& input = Between::Input(call);
      return Joined(
          !negated,
          {Compare(input, Between::LowerComparisonType(call), Between::LowerBound(call), negated),
           Compare(input, Between::UpperComparisonType(call), Between::UpperBound(call), negated)});
    }
    default:
      return {.field = RequireField(condition).field,
              .operands = {{negated ? LookupOperand::kFalse : LookupOperand::kTrue}}};
  }
}

void ConditionBinder::ReadInto(const Expression& condition, std::vector<LookupCondition>* tests) {
  LookupCondition test = Read(condition, /*negated=*/false);
  if (test.kind != LookupCondition::kAnd) return tests->push_back(std::move(test));
  std::ranges::move(test.children, std::back_inserter(*tests));
}

}  // namespace hayfork::lookup
