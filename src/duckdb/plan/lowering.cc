#include "duckdb/plan/lowering.h"

#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_unnest_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_unnest.hpp>

#include "duckdb/field_finder.h"

namespace hayfork::planning {
namespace {

using Column = duckdb::BoundColumnRefExpression;

// No table has an index or a column with these numbers.
constexpr duckdb::idx_t kNoTable = duckdb::idx_t{1} << 40;
constexpr duckdb::idx_t kUnknownColumn = duckdb::idx_t{1} << 40;
constexpr duckdb::idx_t kFirstSlot = kUnknownColumn + 1;

/// An expression gains at most this many nodes at one step. Views that each use a column twice
/// would otherwise double it at every level.
constexpr int64_t kMostNodesToSubstitute = 64;
constexpr int64_t kMostNodesToGrow = 4096;

int64_t CountNodes(const duckdb::Expression& expression) {
  int64_t count = 1;
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { count += CountNodes(child); });
  return count;
}

ExpressionPtr ColumnOfNoTable(const duckdb::LogicalType& type, duckdb::idx_t number) {
  return duckdb::make_uniq<Column>(
      type, duckdb::ColumnBinding(duckdb::TableIndex(kNoTable), duckdb::ProjectionIndex(number)));
}

/// Replaces each column of `table` by the expression that defines it.
void Substitute(ExpressionPtr& expression, duckdb::TableIndex table,
                const Expressions& definitions) {
  const int64_t most = CountNodes(*expression) > kMostNodesToGrow ? 1 : kMostNodesToSubstitute;
  ReplaceColumns(expression, [&](const Column& column) -> ExpressionPtr {
    if (column.Binding().table_index != table) return nullptr;
    const duckdb::Expression& definition = *definitions[column.Binding().column_index.GetIndex()];
    if (definition.IsVolatile() || CountNodes(definition) > most) return nullptr;
    if (definition.GetExpressionClass() != duckdb::ExpressionClass::BOUND_UNNEST) {
      return definition.Copy();
    }
    return Marker(kElementMarker, column.GetReturnType(),
                  definition.Cast<duckdb::BoundUnnestExpression>().Child()->Copy());
  });
}

/// Hides the columns that are not among `keys`. An operator that works on groups of rows gives the
/// same result for the other groups if a whole group is left out, but not if part of one is.
void KeepOnly(ExpressionPtr& expression, const Expressions& keys) {
  ReplaceColumns(expression, [&](const Column& column) -> ExpressionPtr {
    const auto is_column = [&](const ExpressionPtr& key) { return key->Equals(column); };
    if (SlotOf(column) || std::ranges::any_of(keys, is_column)) return nullptr;
    return UnknownColumn(column.GetReturnType());
  });
}

/// Whether `step` is an `unnest` in a FROM clause that takes its list from the rows before it.
bool UnnestsInput(const Step& step) {
  return step.type == StepType::LOGICAL_GET && step.children.size() == 1 &&
         step.Cast<duckdb::LogicalGet>().function.GetName() == "unnest";
}

void LowerThroughUnnestCall(duckdb::LogicalGet& call, ExpressionPtr& expression) {
  ReplaceColumns(expression, [&](const Column& column) -> ExpressionPtr {
    if (column.Binding().table_index != call.table_index ||
        call.GetColumnIndex(column.Binding()).GetPrimaryIndex() != 0) {
      return nullptr;
    }
    return Marker(kElementMarker, column.GetReturnType(),
                  duckdb::make_uniq<Column>(call.input_table_types[0],
                                            call.children[0]->GetColumnBindings()[0]));
  });
}

void LowerThroughUnion(Step& step, size_t input, ExpressionPtr& expression) {
  const auto below = step.children[input]->GetColumnBindings();
  ReplaceColumns(expression, [&](const Column& column) -> ExpressionPtr {
    if (column.Binding().table_index != step.GetTableIndex()[0]) return nullptr;
    return duckdb::make_uniq<Column>(column.GetReturnType(),
                                     below[column.Binding().column_index.GetIndex()]);
  });
}

}  // namespace

void ReplaceColumns(ExpressionPtr& expression, const Replacement& replacement) {
  if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *expression, [&](ExpressionPtr& child) { ReplaceColumns(child, replacement); });
  } else if (ExpressionPtr other = replacement(expression->Cast<Column>())) {
    expression = std::move(other);
  }
}

ExpressionPtr UnknownColumn(const duckdb::LogicalType& type) {
  return ColumnOfNoTable(type, kUnknownColumn);
}

ExpressionPtr Marker(std::string_view name, const duckdb::LogicalType& type, ExpressionPtr argument,
                     duckdb::unique_ptr<duckdb::FunctionData> data) {
  const duckdb::ScalarFunction function(
      duckdb::Identifier(std::string(name)),
      duckdb::vector<duckdb::LogicalType>{argument->GetReturnType()}, type, nullptr);
  Expressions arguments;
  arguments.push_back(std::move(argument));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(duckdb::BoundScalarFunction(function),
                                                            std::move(arguments), std::move(data));
}

Expressions CopyOf(const Expressions& expressions) {
  Expressions copies;
  for (const ExpressionPtr& each : expressions) copies.push_back(each->Copy());
  return copies;
}

bool WorksRowByRow(const Step& step) {
  return step.type == StepType::LOGICAL_PROJECTION || step.type == StepType::LOGICAL_FILTER ||
         step.type == StepType::LOGICAL_UNNEST || UnnestsInput(step);
}

void Lower(Step& step, size_t input, ExpressionPtr& expression) {
  switch (step.type) {
    case StepType::LOGICAL_PROJECTION:
    case StepType::LOGICAL_UNNEST:
      return Substitute(expression, step.GetTableIndex()[0], step.expressions);
    case StepType::LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = step.Cast<duckdb::LogicalAggregate>();
      return Substitute(expression, aggregate.group_index, aggregate.groups);
    }
    case StepType::LOGICAL_DISTINCT:
      return KeepOnly(expression, step.Cast<duckdb::LogicalDistinct>().distinct_targets);
    case StepType::LOGICAL_WINDOW:
      for (const ExpressionPtr& window : step.expressions) {
        KeepOnly(expression, window->Cast<duckdb::BoundWindowExpression>().Partitions());
      }
      return;
    case StepType::LOGICAL_UNION:
    case StepType::LOGICAL_INTERSECT:
    case StepType::LOGICAL_EXCEPT:
      return LowerThroughUnion(step, input, expression);
    default:
      if (UnnestsInput(step)) LowerThroughUnnestCall(step.Cast<duckdb::LogicalGet>(), expression);
  }
}

void NumberAsInTable(const duckdb::LogicalGet& scan, ExpressionPtr& expression) {
  ReplaceColumns(expression, [&](const Column& column) -> ExpressionPtr {
    if (SlotOf(column)) return nullptr;
    const duckdb::LogicalType& type = column.GetReturnType();
    if (column.Binding().table_index != scan.table_index) return UnknownColumn(type);
    return ColumnOfNoTable(
        type, std::min(scan.GetColumnIndex(column.Binding()).GetPrimaryIndex(), kUnknownColumn));
  });
}

void LowerToScans(duckdb::ClientContext& context, Step& step, Expressions expressions,
                  const std::function<void(BoundScan&, Expressions)>& visit) {
  if (BoundScan* scan = ScanOf(context, step)) {
    for (ExpressionPtr& each : expressions) NumberAsInTable(step.Cast<duckdb::LogicalGet>(), each);
    return visit(*scan, std::move(expressions));
  }
  for (size_t i = 0; i < step.children.size(); ++i) {
    Expressions lowered = CopyOf(expressions);
    for (ExpressionPtr& each : lowered) Lower(step, i, each);
    LowerToScans(context, *step.children[i], std::move(lowered), visit);
  }
}

ExpressionPtr SlotColumn(const duckdb::LogicalType& type, size_t slot) {
  return ColumnOfNoTable(type, kFirstSlot + slot);
}

std::optional<size_t> SlotOf(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    return std::nullopt;
  }
  const duckdb::idx_t number = expression.Cast<Column>().Binding().column_index.GetIndex();
  return number >= kFirstSlot ? std::optional(number - kFirstSlot) : std::nullopt;
}

}  // namespace hayfork::planning
