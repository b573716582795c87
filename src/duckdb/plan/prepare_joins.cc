#include "duckdb/plan/prepare_joins.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>

#include "duckdb/plan/early_limit.h"
#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

/// A correlated subquery gets the outer query's keys if it reads this many times as many rows.
constexpr duckdb::idx_t kSubqueryRowsPerKey = 32;

bool IsJoin(const Step& step) {
  return step.type == StepType::LOGICAL_COMPARISON_JOIN ||
         step.type == StepType::LOGICAL_ANY_JOIN || step.type == StepType::LOGICAL_DELIM_JOIN ||
         step.type == StepType::LOGICAL_CROSS_PRODUCT;
}

/// Whether DuckDB has put a window on the outer query that numbers its rows, in order to match them
/// with those of a correlated subquery. A subquery cannot refer to a window of the query's own.
bool LabelsOuterRows(duckdb::LogicalComparisonJoin& join) {
  const Step& outer = *join.children[0];
  if (outer.type != StepType::LOGICAL_WINDOW || join.duplicate_eliminated_columns.empty())
    return false;
  duckdb::unordered_set<duckdb::TableIndex> used;
  duckdb::LogicalJoin::GetExpressionBindings(*join.duplicate_eliminated_columns[0], used);
  return used.contains(outer.GetTableIndex()[0]);
}

/// Unless the outer query has a filter, DuckDB computes a correlated subquery for all keys, and not
/// only for those that the outer query has. So a small outer query gets a filter that all rows
/// pass.
void KeepCorrelation(duckdb::ClientContext& context, duckdb::LogicalComparisonJoin& join) {
  Plan& outer = join.children[0];
  const duckdb::idx_t inner_rows = LargestIndexedTable(context, *join.children[1]);
  if (join.duplicate_eliminated_columns.empty() || inner_rows == 0) return;
  // DuckDB would keep an estimate that it was asked for now, before it has moved the filters.
  duckdb::idx_t outer_rows = 0;
  ForEachStep(*outer, [&](Step& step) {
    if (step.type != StepType::LOGICAL_GET) return;
    outer_rows =
        std::max(outer_rows, step.Cast<duckdb::LogicalGet>().EstimateSourceCardinality(context));
  });
  if (outer_rows > inner_rows / kSubqueryRowsPerKey) return;
  using enum duckdb::ExpressionType;
  auto always = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(CONJUNCTION_OR);
  for (const duckdb::ExpressionType test : {OPERATOR_IS_NULL, OPERATOR_IS_NOT_NULL}) {
    auto term =
        duckdb::make_uniq<duckdb::BoundOperatorExpression>(test, duckdb::LogicalType::BOOLEAN);
    term->GetChildrenMutable().push_back(join.duplicate_eliminated_columns[0]->Copy());
    always->GetChildrenMutable().push_back(std::move(term));
  }
  auto filter = duckdb::make_uniq<duckdb::LogicalFilter>(std::move(always));
  filter->AddChild(std::move(outer));
  outer = std::move(filter);
}

/// DuckDB computes a common table once if the query names it twice, and no join's keys reach it
/// then. One that has every row of an indexed table is as cheap to read at each place.
void InlinePlainCommonTable(duckdb::ClientContext& context, duckdb::LogicalMaterializedCTE& table) {
  Step* step = table.children[0].get();
  for (; step->type == StepType::LOGICAL_PROJECTION; step = step->children[0].get()) {
    if (std::ranges::any_of(step->expressions, [](auto& each) { return each->IsVolatile(); }))
      return;
  }
  if (table.materialize == duckdb::CTEMaterialize::CTE_MATERIALIZE_DEFAULT &&
      step->type == StepType::LOGICAL_GET && LargestIndexedTable(context, *step) > 0) {
    table.materialize = duckdb::CTEMaterialize::CTE_MATERIALIZE_NEVER;
  }
}

void FoldConstants(duckdb::ClientContext& context, ExpressionPtr& expression) {
  duckdb::Value value;
  // A lambda counts as foldable, although it has no value.
  if (expression->GetExpressionType() == duckdb::ExpressionType::VALUE_CONSTANT ||
      expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_LAMBDA) {
    return;
  }
  if (!expression->IsFoldable()) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *expression, [&](ExpressionPtr& child) { FoldConstants(context, child); });
  } else if (duckdb::ExpressionExecutor::TryEvaluateScalar(context, *expression, value)) {
    expression = duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
  }
}

void NoteWithheldConditions(duckdb::ClientContext& context, Step& filter) {
  Expressions terms = CopyOf(filter.expressions);
  duckdb::LogicalFilter::SplitPredicates(terms);
  for (ExpressionPtr& term : terms) FoldConstants(context, term);
  std::erase_if(terms, [](const ExpressionPtr& term) { return !term->CanThrow(); });
  if (terms.empty()) return;
  LowerToScans(
      context, *filter.children[0], std::move(terms), [&](BoundScan& scan, Expressions lowered) {
        std::ranges::move(lowered, std::back_inserter(PlanState::Of(context).withheld[&scan]));
      });
}

}  // namespace

void PrepareJoins(duckdb::Binder& binder, Step& plan) {
  duckdb::ClientContext& context = binder.context;
  PlanState& state = PlanState::Of(context);
  state.joined_tables.clear();
  state.row_labels.clear();
  state.shown.clear();
  state.withheld.clear();
  bool has_join = false;
  ForEachStep(plan, [&](const Step& step) { has_join |= IsJoin(step); });
  if (!has_join || !state.host().scan_settings().use_indexes) return;
  ForEachStep(plan, [&](Step& step) {
    if (const BoundScan* scan = ScanOf(context, step)) {
      state.joined_tables[&scan->source.definition()] =
          step.Cast<duckdb::LogicalGet>().returned_types;
    } else if (step.type == StepType::LOGICAL_DELIM_JOIN) {
      auto& join = step.Cast<duckdb::LogicalComparisonJoin>();
      if (LabelsOuterRows(join)) state.row_labels.insert(join.children[0]->GetTableIndex()[0]);
      KeepCorrelation(context, join);
    } else if (step.type == StepType::LOGICAL_MATERIALIZED_CTE) {
      InlinePlainCommonTable(context, step.Cast<duckdb::LogicalMaterializedCTE>());
    } else if (step.type == StepType::LOGICAL_FILTER) {
      NoteWithheldConditions(context, step);
    }
  });
  ForEachStep(plan, [&](Step& step) {
    if (step.type == StepType::LOGICAL_LIMIT)
      LimitBeforeJoins(binder, step.Cast<duckdb::LogicalLimit>());
  });
}

}  // namespace hayfork::planning
