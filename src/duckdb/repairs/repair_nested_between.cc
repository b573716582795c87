#include <duckdb/main/config.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

/// BETWEEN can compute its value for any type, but its shortcut for filters fails on nested ones.
void DropFilterShortcuts(duckdb::Expression& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [](duckdb::Expression& child) { DropFilterShortcuts(child); });
  if (expression.GetExpressionType() != duckdb::ExpressionType::COMPARE_BETWEEN) return;
  auto& between = expression.Cast<duckdb::BoundFunctionExpression>();
  if (between.GetChildren()[0]->GetReturnType().IsNested()) {
    between.FunctionMutable().SetSelectCallback(nullptr);
  }
}

void RepairBetweensIn(duckdb::OptimizerExtensionInput& input,
                      duckdb::unique_ptr<duckdb::LogicalOperator>& step) {
  for (auto& child : step->children) RepairBetweensIn(input, child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      *step, [](duckdb::unique_ptr<duckdb::Expression>* each) { DropFilterShortcuts(**each); });
}

}  // namespace

void RepairNestedBetween(duckdb::DatabaseInstance& database) {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = RepairBetweensIn;
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(database), extension);
}

}  // namespace hayfork
