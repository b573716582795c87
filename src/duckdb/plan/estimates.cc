#include "duckdb/plan/estimates.h"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/storage/statistics/node_statistics.hpp>

namespace hayfork::planning {
namespace {

/// A correlated subquery gets the outer query's keys if it reads this many times as many rows.
constexpr duckdb::idx_t kSubqueryRowsPerKey = 32;

void ForEachStep(Step& plan, const std::function<void(Step&)>& visit) {
  visit(plan);
  for (const Plan& input : plan.children) ForEachStep(*input, visit);
}

bool IsJoin(const Step& step) {
  return step.type == StepType::LOGICAL_COMPARISON_JOIN ||
         step.type == StepType::LOGICAL_ANY_JOIN || step.type == StepType::LOGICAL_DELIM_JOIN ||
         step.type == StepType::LOGICAL_CROSS_PRODUCT;
}

/// Returns the rows of the largest table with an index that `plan` reads, or 0.
duckdb::idx_t LargestIndexedTable(duckdb::ClientContext& context, Step& plan) {
  int64_t most = 0;
  ForEachStep(plan, [&](Step& step) {
    const BoundScan* scan = ScanOf(context, step);
    if (scan == nullptr || scan->source.definition().indexes.empty()) return;
    most = std::max(most, scan->source.estimated_rows());
  });
  return most;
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
/// then. One that only picks columns of an indexed table is as cheap to read at each place.
void InlinePlainCommonTable(duckdb::ClientContext& context, duckdb::LogicalMaterializedCTE& table) {
  Step* step = table.children[0].get();
  for (; step->type == StepType::LOGICAL_PROJECTION; step = step->children[0].get()) {
    const auto is_column = [](const ExpressionPtr& each) {
      return each->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
    };
    if (!std::ranges::all_of(step->expressions, is_column)) return;
  }
  if (table.materialize == duckdb::CTEMaterialize::CTE_MATERIALIZE_DEFAULT &&
      step->type == StepType::LOGICAL_GET && LargestIndexedTable(context, *step) > 0) {
    table.materialize = duckdb::CTEMaterialize::CTE_MATERIALIZE_NEVER;
  }
}

}  // namespace

void PrepareJoins(duckdb::ClientContext& context, Step& plan) {
  PlanState& state = PlanState::Of(context);
  state.joined_tables.clear();
  state.row_labels.clear();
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
    }
  });
}

duckdb::unique_ptr<duckdb::NodeStatistics> EstimateRows(duckdb::ClientContext& context,
                                                        const duckdb::FunctionData* bind_data) {
  const PlanState& state = PlanState::Of(context);
  BoundScan& scan = ScanOf(context, *bind_data);
  if (!scan.estimated_rows && scan.filters && !state.joined_tables.empty()) {
    scan.estimated_rows = std::max<int64_t>(1, OrThrow(state.host().EstimateRows(scan)));
  }
  const int64_t all = scan.source.estimated_rows();
  const int64_t rows = std::min(all, scan.estimated_rows.value_or(all));
  // Only the rows of a table that has been listed are a limit that DuckDB may rely on.
  return scan.source.table ? duckdb::make_uniq<duckdb::NodeStatistics>(rows, all)
                           : duckdb::make_uniq<duckdb::NodeStatistics>(rows);
}

duckdb::unique_ptr<duckdb::BaseStatistics> EstimateDistinctValues(
    duckdb::ClientContext& context, const duckdb::FunctionData* bind_data,
    duckdb::column_t column) {
  const PlanState& state = PlanState::Of(context);
  if (state.joined_tables.empty()) return nullptr;
  const Source& source = ScanOf(context, *bind_data).source;
  const auto types = state.joined_tables.find(&source.definition());
  if (!source.table || types == state.joined_tables.end()) return nullptr;
  for (const TableIndex& index : source.table->indexes()) {
    const std::vector<FieldRef>& fields = index.definition->fields;
    if (fields.size() != 1 || fields[0].is_nested() || !std::cmp_equal(fields[0].column, column)) {
      continue;
    }
    const std::optional<int64_t> keys = index.definition->unique ? source.table->live_rows()
                                        : index.index            ? index.index->distinct_keys()
                                                                 : std::nullopt;
    if (keys.value_or(0) == 0) continue;
    auto statistics = duckdb::BaseStatistics::CreateUnknown(types->second[column]).ToUnique();
    statistics->SetDistinctCount(*keys);
    return statistics;
  }
  return nullptr;
}

}  // namespace hayfork::planning
