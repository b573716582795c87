#include "duckdb/plan/early_limit.h"

#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

/// The limit is repeated if a joined table has this many times as many rows as it keeps.
constexpr duckdb::idx_t kJoinedRowsPerRow = 8;

/// Whether a step is a join that makes at least one row of each row of its left input.
bool KeepsEveryLeftRow(const Step& step) {
  if (step.type != StepType::LOGICAL_COMPARISON_JOIN && step.type != StepType::LOGICAL_ANY_JOIN &&
      step.type != StepType::LOGICAL_DELIM_JOIN) {
    return false;
  }
  using enum duckdb::JoinType;
  const duckdb::JoinType type = step.Cast<duckdb::LogicalJoin>().join_type;
  return type == LEFT || type == SINGLE || type == MARK;
}

/// Whether each expression has one value for each row of `input`, whenever it is computed.
bool DependOnlyOn(Expressions& expressions, Step& input) {
  const auto columns = input.GetColumnBindings();
  bool are_own = true;
  for (ExpressionPtr& each : expressions) {
    are_own &= !each->IsVolatile();
    ReplaceColumns(each, [&](const duckdb::BoundColumnRefExpression& column) -> ExpressionPtr {
      are_own &= std::ranges::count(columns, column.Binding()) > 0;
      return nullptr;
    });
  }
  return are_own;
}

/// A place for the sort and the limit, with the sort keys and the filters that lie above it.
struct LimitPlace {
  Plan* input = nullptr;
  Expressions keys;
  Expressions filters;
};

/// Returns the lowest place that spares a large table. Its `input` is null if there is none.
LimitPlace FindLimitPlace(duckdb::ClientContext& context, duckdb::LogicalOrder& order,
                          duckdb::idx_t count) {
  LimitPlace best;
  Expressions keys;
  Expressions filters;
  for (const duckdb::BoundOrderByNode& key : order.orders) keys.push_back(key.expression->Copy());
  for (Step* step = order.children[0].get();; step = step->children[0].get()) {
    if (step->type == StepType::LOGICAL_FILTER) {
      for (const ExpressionPtr& term : step->expressions) filters.push_back(term->Copy());
    } else if (step->type == StepType::LOGICAL_PROJECTION) {
      for (ExpressionPtr& key : keys) Lower(*step, 0, key);
      for (ExpressionPtr& term : filters) Lower(*step, 0, term);
      // Such a term might now meet a row that a filter inside the view would have dropped.
      if (std::ranges::any_of(filters, [](auto& term) { return term->CanThrow(); })) return best;
    } else if (!KeepsEveryLeftRow(*step) || !DependOnlyOn(keys, *step->children[0]) ||
               !DependOnlyOn(filters, *step->children[0])) {
      return best;
    } else if (count <= LargestIndexedTable(context, *step->children[1]) / kJoinedRowsPerRow) {
      best = {step->children.data(), CopyOf(keys), CopyOf(filters)};
    }
  }
}

void PutOnTop(Plan& plan, Plan step) {
  step->AddChild(std::move(plan));
  plan = std::move(step);
}

/// Puts a projection of all columns on `plan`, and returns what makes the steps above use those.
/// DuckDB moves filters and joins across a limit unless a projection lies below it.
duckdb::ColumnBindingReplacer AddProjection(Plan& plan, duckdb::TableIndex table) {
  plan->ResolveOperatorTypes();
  duckdb::ColumnBindingReplacer renamer;
  Expressions columns;
  for (const duckdb::ColumnBinding& column : plan->GetColumnBindings()) {
    const duckdb::ProjectionIndex place(columns.size());
    renamer.replacement_bindings.emplace_back(column, duckdb::ColumnBinding(table, place));
    columns.push_back(
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(plan->types[columns.size()], column));
  }
  PutOnTop(plan, duckdb::make_uniq<duckdb::LogicalProjection>(table, std::move(columns)));
  renamer.stop_operator = plan.get();
  return renamer;
}

}  // namespace

void LimitBeforeJoins(duckdb::Binder& binder, duckdb::LogicalLimit& limit) {
  const std::optional<duckdb::idx_t> count = RowsUpToLimit(limit);
  Step* below = limit.children[0].get();
  while (below->type == StepType::LOGICAL_PROJECTION) below = below->children[0].get();
  if (!count || below->type != StepType::LOGICAL_ORDER_BY) return;
  auto& order = below->Cast<duckdb::LogicalOrder>();
  // This projection hides the columns that are about to be renamed from the rest of the plan.
  if (order.children[0]->type != StepType::LOGICAL_PROJECTION) return;
  LimitPlace place = FindLimitPlace(binder.context, order, *count);
  if (place.input == nullptr) return;

  if (!place.filters.empty()) {
    auto filter = duckdb::make_uniq<duckdb::LogicalFilter>();
    filter->expressions = std::move(place.filters);
    PutOnTop(*place.input, std::move(filter));
  }
  duckdb::ColumnBindingReplacer renamer = AddProjection(*place.input, binder.GenerateTableIndex());
  duckdb::vector<duckdb::BoundOrderByNode> keys;
  for (size_t i = 0; i < order.orders.size(); ++i) {
    keys.emplace_back(order.orders[i].type, order.orders[i].null_order, std::move(place.keys[i]));
  }
  PutOnTop(*place.input, duckdb::make_uniq<duckdb::LogicalOrder>(std::move(keys)));
  PutOnTop(*place.input, duckdb::make_uniq<duckdb::LogicalLimit>(
                             duckdb::BoundLimitNode::ConstantValue(static_cast<int64_t>(*count)),
                             duckdb::BoundLimitNode()));
  renamer.VisitOperator(order);
}

std::optional<duckdb::idx_t> RowsUpToLimit(const duckdb::LogicalLimit& limit) {
  using enum duckdb::LimitNodeType;
  const duckdb::LimitNodeType offset = limit.offset_val.Type();
  if (limit.limit_val.Type() != CONSTANT_VALUE || (offset != UNSET && offset != CONSTANT_VALUE)) {
    return std::nullopt;
  }
  return limit.limit_val.GetConstantValue() +
         (offset == UNSET ? 0 : limit.offset_val.GetConstantValue());
}

}  // namespace hayfork::planning
