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
void ReplaceMarkColumn(const duckdb::LogicalJoin& join, const duckdb::Expression& requirement,
                       ExpressionPtr& condition) {
  // The slots of two joins must not mix.
  if (JoinKeys::OfMarker(*condition)) return;
  if (condition->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *condition, [&](ExpressionPtr& child) { ReplaceMarkColumn(join, requirement, child); });
  } else if (condition->Cast<duckdb::BoundColumnRefExpression>().Binding().table_index ==
             join.mark_index) {
    Expressions terms;
    terms.push_back(requirement.Copy());
    terms.push_back(UnknownColumn(duckdb::LogicalType::BOOLEAN));
    condition = AllOf(std::move(terms));
  }
}

/// Returns the scan to which DuckDB has shown a filter's plain terms, or null. That is the scan
/// that lay right below the filter, before the filter's lists became joins.
Step* ScanBelow(const Step& filter) {
  Step* below = filter.children[0].get();
  while (below->type == StepType::LOGICAL_COMPARISON_JOIN &&
         below->children[1]->type == StepType::LOGICAL_CHUNK_GET &&
         !AllOf(ConditionsOf(below->Cast<duckdb::LogicalJoin>()))->CanThrow()) {
    below = below->children[0].get();
  }
  return below->type == StepType::LOGICAL_GET && below->children.empty() ? below : nullptr;
}

/// Whether `plan` reads the outer rows of a correlated subquery, or rows that are computed
/// elsewhere and so might depend on them.
bool ReadsSharedRows(Step& plan) {
  bool found = false;
  ForEachStep(plan, [&](const Step& step) {
    found |= step.type == StepType::LOGICAL_DELIM_GET || step.type == StepType::LOGICAL_CTE_REF;
  });
  return found;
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

  /// Adds the taps that collect keys. Call this after the walk, when all scans have asked for them.
  void CollectKeys() {
    for (const auto& [keys, first_side] : joins_) keys->CollectFrom(context_, *first_side);
  }

 private:
  /// Returns a join's condition, in a marker that stands for the keys of its input 1.
  ExpressionPtr ConditionWithKeys(duckdb::LogicalJoin& join) {
    const auto& [keys, first_side] =
        joins_.emplace_back(std::make_shared<JoinKeys>(), &join.children[1]);
    return keys->Mark(AllOf(ConditionsOf(join)), **first_side);
  }

  /// Returns what a row of the outer query needs in order to match a correlated subquery, or null.
  /// It follows the outer row's values up through the subquery, as long as each step that drops
  /// them is a filter, or a join with rows that DuckDB can read before the outer query's.
  ExpressionPtr RequirementOfSubquery(duckdb::LogicalComparisonJoin& join) {
    Expressions terms = ConditionsOf(join);
    Step* step = join.children[join.delim_flipped ? 0 : 1].get();
    for (; step->type != StepType::LOGICAL_DELIM_GET; step = step->children[0].get()) {
      if (step->type == StepType::LOGICAL_COMPARISON_JOIN ||
          step->type == StepType::LOGICAL_ANY_JOIN) {
        auto& inner = step->Cast<duckdb::LogicalJoin>();
        const bool keeps_matches =
            inner.join_type == JoinType::INNER || inner.join_type == JoinType::SEMI;
        if (join.delim_flipped || !keeps_matches || ReadsSharedRows(*inner.children[1]))
          return nullptr;
        terms.push_back(ConditionWithKeys(inner));
      } else if (step->children.size() == 1 && PassesConditions(*step)) {
        for (ExpressionPtr& term : terms) Lower(*step, 0, term);
        if (step->type != StepType::LOGICAL_FILTER) continue;
        for (const ExpressionPtr& term : step->expressions) terms.push_back(term->Copy());
      } else {
        return nullptr;
      }
    }
    ExpressionPtr requirement = AllOf(std::move(terms));
    ReplaceColumns(
        requirement, [&](const duckdb::BoundColumnRefExpression& column) -> ExpressionPtr {
          if (column.Binding().table_index != step->GetTableIndex()[0]) return nullptr;
          return join.duplicate_eliminated_columns[column.Binding().column_index.GetIndex()]
              ->Copy();
        });
    return requirement;
  }

  /// Whether DuckDB has shown a term of a filter to the scan that lies right below that.
  bool WasShown(const duckdb::Expression& term, Step& scan) const {
    if (!term.CanThrow()) return true;
    ExpressionPtr numbered = term.Copy();
    NumberAsInTable(scan.Cast<duckdb::LogicalGet>(), numbered);
    return std::ranges::any_of(
        PlanState::Of(context_).shown[ScanOf(context_, scan)],
        [&](const ExpressionPtr& shown) { return shown->Equals(*numbered); });
  }

  void VisitInputs(Step& step, Expressions conditions) {
    if (!PassesConditions(step)) conditions.clear();
    if (step.type == StepType::LOGICAL_FILTER) {
      Step* scan = ScanBelow(step);
      for (const ExpressionPtr& term : step.expressions) {
        if (scan == nullptr || !WasShown(*term, *scan)) conditions.push_back(term->Copy());
      }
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
    // `requirement` is what the rows of the input `pruned` need for a match. That input is the one
    // that DuckDB reads second, or for a correlated subquery, the outer query.
    size_t pruned = 0;
    ExpressionPtr requirement;
    if (join.type == StepType::LOGICAL_DELIM_JOIN) {
      auto& correlated = join.Cast<duckdb::LogicalComparisonJoin>();
      pruned = correlated.delim_flipped ? 1 : 0;
      requirement = RequirementOfSubquery(correlated);
    } else {
      requirement = ConditionWithKeys(join);
    }
    if (requirement && join.join_type == JoinType::MARK) {
      for (ExpressionPtr& condition : inputs[0]) ReplaceMarkColumn(join, *requirement, condition);
    } else if (requirement && DropsUnmatched(join.join_type, pruned)) {
      inputs[pruned].push_back(std::move(requirement));
    }
    for (const size_t i : {0, 1}) Visit(join.children[i], std::move(inputs[i]));
  }

  duckdb::ClientContext& context_;
  /// The keys of each join, and the input that they come from.
  std::vector<std::pair<std::shared_ptr<JoinKeys>, Plan*>> joins_;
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
  PlanState::Of(context).shown[&scan] = std::move(conditions);
}

void PassConditionsToScans(duckdb::ClientContext& context, Plan& plan) {
  if (PlanState::Of(context).host().scan_settings().use_indexes) {
    ConditionWalk walk(context);
    walk.Visit(plan, {});
    walk.CollectKeys();
  }
}

}  // namespace hayfork::planning
