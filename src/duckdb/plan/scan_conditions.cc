#include "duckdb/plan/scan_conditions.h"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>

#include "duckdb/plan/condition_reader.h"
#include "duckdb/plan/join_keys.h"
#include "duckdb/plan/key_receiver.h"
#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

using duckdb::JoinType;

/// Only the nearest conditions are carried down, so that a very deep plan costs no more.
constexpr size_t kMostConditions = 64;

/// Whether a join passes over a row of this input that matches no row of the other one.
bool DropsUnmatched(JoinType type, size_t input) {
  if (type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::RIGHT_SEMI)
    return true;
  return input == 0 ? type == JoinType::RIGHT || type == JoinType::RIGHT_ANTI
                    : type == JoinType::LEFT || type == JoinType::ANTI;
}

/// Whether leaving out a row of this input removes the rows that a join makes of it, and changes no
/// others. That is not so where the other input's rows would then be padded with NULL.
bool PassesConditions(JoinType type, size_t input) {
  if (type == JoinType::INNER || type == JoinType::OUTER) return type == JoinType::INNER;
  const bool keeps_right =
      type == JoinType::RIGHT || type == JoinType::RIGHT_SEMI || type == JoinType::RIGHT_ANTI;
  return keeps_right == (input == 1);
}

/// Whether the conditions on a step's rows also hold, once lowered, for those of all its inputs.
bool PassesConditions(const Step& step) {
  switch (step.type) {
    case StepType::LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = step.Cast<duckdb::LogicalAggregate>();
      const auto& sets = aggregate.grouping_sets;
      return !aggregate.groups.empty() &&
             (sets.empty() || (sets.size() == 1 && sets[0].size() == aggregate.groups.size()));
    }
    case StepType::LOGICAL_CROSS_PRODUCT:
    case StepType::LOGICAL_DISTINCT:
    case StepType::LOGICAL_EXCEPT:
    case StepType::LOGICAL_INTERSECT:
    case StepType::LOGICAL_ORDER_BY:
    case StepType::LOGICAL_UNION:
    case StepType::LOGICAL_WINDOW:
      return true;
    default:
      return WorksRowByRow(step);
  }
}

ExpressionPtr AllOf(Expressions terms) {
  auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
      duckdb::ExpressionType::CONJUNCTION_AND);
  all->GetChildrenMutable() = std::move(terms);
  return all;
}

Expressions ConditionsOf(const duckdb::LogicalJoin& join) {
  Expressions terms;
  if (join.type == StepType::LOGICAL_ANY_JOIN) {
    terms.push_back(join.Cast<duckdb::LogicalAnyJoin>().condition->Copy());
    return terms;
  }
  for (const auto& condition : join.Cast<duckdb::LogicalComparisonJoin>().conditions) {
    terms.push_back(duckdb::JoinCondition::CreateExpression(condition.Copy()));
  }
  return terms;
}

/// Makes `condition` say that a row's mark, the value of its `IN` or `EXISTS`, can be true only if
/// `requirement` is.
void ExplainMark(const duckdb::LogicalJoin& join, const duckdb::Expression& requirement,
                 ExpressionPtr& condition) {
  // The slots of two joins must not mix.
  if (JoinKeys::Behind(*condition)) return;
  if (condition->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *condition, [&](ExpressionPtr& child) { ExplainMark(join, requirement, child); });
  } else if (condition->Cast<duckdb::BoundColumnRefExpression>().Binding().table_index ==
             join.mark_index) {
    Expressions terms;
    terms.push_back(requirement.Copy());
    terms.push_back(UnknownColumn(duckdb::LogicalType::BOOLEAN));
    condition = AllOf(std::move(terms));
  }
}

/// Returns what a row of the outer query needs in order to match, if the correlated subquery in
/// `input` reads only that row's values, as in `'x' = ANY(tags)`. Otherwise returns null.
ExpressionPtr RequirementOfSubquery(duckdb::LogicalComparisonJoin& join, size_t input) {
  Expressions terms = ConditionsOf(join);
  Step* step = join.children[input].get();
  for (; WorksRowByRow(*step); step = step->children[0].get()) {
    for (ExpressionPtr& term : terms) Lower(*step, 0, term);
    if (step->type != StepType::LOGICAL_FILTER) continue;
    for (const ExpressionPtr& term : step->expressions) terms.push_back(term->Copy());
  }
  if (step->type != StepType::LOGICAL_DELIM_GET) return nullptr;
  ExpressionPtr requirement = AllOf(std::move(terms));
  ReplaceColumns(requirement, [&](const duckdb::BoundColumnRefExpression& column) -> ExpressionPtr {
    if (column.Binding().table_index != step->GetTableIndex()[0]) return nullptr;
    return join.duplicate_eliminated_columns[column.Binding().column_index.GetIndex()]->Copy();
  });
  return requirement;
}

/// Whether DuckDB has shown a filter to a scan. It has if the scan lay right below the filter,
/// before the filter's lists became joins.
bool LiesOnScan(const Step& filter) {
  const Step* below = filter.children[0].get();
  while (below->type == StepType::LOGICAL_COMPARISON_JOIN &&
         below->children[1]->type == StepType::LOGICAL_CHUNK_GET) {
    below = below->children[0].get();
  }
  return below->type == StepType::LOGICAL_GET && below->children.empty();
}

class ConditionWalk {
 public:
  explicit ConditionWalk(duckdb::ClientContext& context) : context_(context) {}

  /// A row of `plan` does not affect the result unless all of `conditions` are true of it.
  void Visit(Plan& plan, Expressions conditions) {
    if (conditions.size() > kMostConditions) {
      conditions.erase(conditions.begin(), conditions.end() - kMostConditions);
    }
    if (BoundScan* scan = ScanOf(context_, *plan)) {
      return GiveConditions(context_, plan, *scan, std::move(conditions));
    }
    switch (plan->type) {
      case StepType::LOGICAL_ANY_JOIN:
      case StepType::LOGICAL_COMPARISON_JOIN:
      case StepType::LOGICAL_DELIM_JOIN:
        return VisitJoin(plan->Cast<duckdb::LogicalJoin>(), conditions);
      case StepType::LOGICAL_MATERIALIZED_CTE:
        Visit(plan->children[0], {});
        return Visit(plan->children[1], std::move(conditions));
      case StepType::LOGICAL_WINDOW:
        if (PlanState::Of(context_).row_labels.contains(plan->GetTableIndex()[0])) {
          return Visit(plan->children[0], std::move(conditions));
        }
        return VisitInputs(*plan, std::move(conditions));
      case StepType::LOGICAL_RECURSIVE_CTE:
        // DuckDB runs the recursive part many times, and may keep a scan's rows for later rounds.
        return Visit(plan->children[0], {});
      default:
        return VisitInputs(*plan, std::move(conditions));
    }
  }

 private:
  void VisitInputs(Step& step, Expressions conditions) {
    if (!PassesConditions(step)) conditions.clear();
    if (step.type == StepType::LOGICAL_FILTER && !LiesOnScan(step)) {
      for (const ExpressionPtr& term : step.expressions) conditions.push_back(term->Copy());
    }
    for (size_t i = 0; i < step.children.size(); ++i) {
      Expressions lowered = CopyOf(conditions);
      for (ExpressionPtr& condition : lowered) Lower(step, i, condition);
      Visit(step.children[i], std::move(lowered));
    }
  }

  void VisitJoin(duckdb::LogicalJoin& join, const Expressions& conditions) {
    std::array<Expressions, 2> inputs;
    for (const size_t i : {0, 1}) {
      if (PassesConditions(join.join_type, i)) inputs[i] = CopyOf(conditions);
    }
    // `needy` is the input whose rows may be left out, and `requirement` is what they need for a
    // match. DuckDB reads input 1 first, or for a correlated subquery, the outer query's rows.
    size_t needy = 0;
    ExpressionPtr requirement;
    const auto keys = std::make_shared<JoinKeys>();
    if (join.type == StepType::LOGICAL_DELIM_JOIN) {
      auto& correlated = join.Cast<duckdb::LogicalComparisonJoin>();
      needy = correlated.delim_flipped ? 1 : 0;
      requirement = RequirementOfSubquery(correlated, 1 - needy);
    } else {
      requirement = keys->Mark(AllOf(ConditionsOf(join)), *join.children[1]);
    }
    if (requirement && join.join_type == JoinType::MARK) {
      for (ExpressionPtr& condition : inputs[0]) ExplainMark(join, *requirement, condition);
    } else if (requirement && DropsUnmatched(join.join_type, needy)) {
      inputs[needy].push_back(std::move(requirement));
    }
    for (const size_t i : {0, 1}) Visit(join.children[i], std::move(inputs[i]));
    keys->CollectFrom(context_, join.children[1]);
  }

  duckdb::ClientContext& context_;
};

}  // namespace

void TakeFilters(duckdb::ClientContext& context, duckdb::LogicalGet& get,
                 duckdb::FunctionData* bind_data, Expressions& filters) {
  if (filters.empty()) return;
  BoundScan& scan = ScanOf(context, *bind_data);
  Expressions conditions = CopyOf(filters);
  for (ExpressionPtr& condition : conditions) NumberAsInTable(get, condition);
  scan.estimated_rows.reset();
  ReadConditions(context, scan.source, conditions, nullptr, &scan.filters.emplace());
}

void PassConditionsToScans(duckdb::ClientContext& context, Plan& plan) {
  if (PlanState::Of(context).host().scan_settings().use_indexes) {
    ConditionWalk(context).Visit(plan, {});
  }
}

}  // namespace hayfork::planning
