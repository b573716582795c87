#include <algorithm>
#include <cmath>
#include <typeinfo>

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/optimizer/rule/contains_to_in_clause.hpp>
#include <duckdb/optimizer/rule/date_trunc_simplification.hpp>
#include <duckdb/optimizer/rule/empty_needle_removal.hpp>
#include <duckdb/optimizer/rule/in_clause_simplification.hpp>
#include <duckdb/optimizer/rule/move_constants.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>

#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;
/// The expressions that a rule has matched. The first is the one that it would replace.
using Matches = duckdb::vector<duckdb::reference<duckdb::Expression>>;
using Veto = bool (*)(duckdb::ClientContext& context, const Matches& matches);

/// One of DuckDB's rewrite rules, applied only to the expressions that `veto` lets through.
class GuardedRule final : public duckdb::Rule {
 public:
  GuardedRule(duckdb::unique_ptr<Rule> rule, Veto veto)
      : Rule(rule->rewriter), rule_(std::move(rule)), veto_(veto) {
    root = std::move(rule_->root);
  }

  duckdb::unique_ptr<duckdb::Expression> Apply(LogicalOperator& owner, Matches& matches,
                                               bool& changed, bool is_root) override {
    return veto_(GetContext(), matches) ? nullptr : rule_->Apply(owner, matches, changed, is_root);
  }

 private:
  duckdb::unique_ptr<Rule> rule_;
  Veto veto_;
};

duckdb::Expression& FirstArgument(const Matches& matches) {
  return *matches[0].get().Cast<duckdb::BoundFunctionExpression>().GetChildren()[0];
}

/// Every string contains the empty string, but not every list or map does.
bool SearchesCollection(duckdb::ClientContext&, const Matches& matches) {
  return FirstArgument(matches).GetReturnType().InternalType() != duckdb::PhysicalType::VARCHAR;
}

/// The rule makes `x IN []` NULL where x is NULL.
bool SearchesEmptyList(duckdb::ClientContext& context, const Matches& matches) {
  duckdb::Value list;
  return duckdb::ExpressionExecutor::TryEvaluateScalar(context, FirstArgument(matches), list) &&
         !list.IsNull() && list.type().id() == duckdb::LogicalTypeId::LIST &&
         duckdb::ListValue::GetChildren(list).empty();
}

/// The rule turns `-x < c` into `x > -c`, but NaN is the greatest value whatever its sign.
bool ComparesWithNan(duckdb::ClientContext&, const Matches& matches) {
  const duckdb::Value& constant =
      matches[1].get().Cast<duckdb::BoundConstantExpression>().GetValue();
  return constant.type().IsFloating() && !constant.IsNull() &&
         std::isnan(constant.GetValue<double>());
}

/// The rule turns `x + 1 < c` into `x < c - 1`, and fails with an internal error if that is an
/// unsigned number of 2^63 or more.
bool ComparesUnsigned(duckdb::ClientContext&, const Matches& matches) {
  return matches[1].get().GetReturnType().id() == duckdb::LogicalTypeId::UBIGINT;
}

/// The rule drops the cast from `TRY_CAST(x AS t) IN (...)`, and with it the NULLs that it makes.
bool TestsTryCast(duckdb::ClientContext&, const Matches& matches) {
  const duckdb::Expression& tested =
      *matches[0].get().Cast<duckdb::BoundOperatorExpression>().GetChildren()[0];
  return duckdb::BoundCastExpression::IsCast(tested) &&
         duckdb::BoundCastExpression::IsTryCast(tested.Cast<duckdb::BoundFunctionExpression>());
}

void GuardRules(duckdb::vector<duckdb::unique_ptr<duckdb::Rule>>& rules) {
  const auto is = [](const duckdb::Rule& rule, const std::type_info& type) {
    return typeid(rule) == type;
  };
  // This rule loses rows for dates, and where clocks change. The filter translator finds the range
  // of a date_trunc by itself, so indexes do not need it.
  std::erase_if(rules, [&](const auto& rule) {
    return is(*rule, typeid(duckdb::DateTruncSimplificationRule));
  });
  const std::pair<const std::type_info&, Veto> vetoes[] = {
      {typeid(duckdb::EmptyNeedleRemovalRule), SearchesCollection},
      {typeid(duckdb::ContainsToInClauseRule), SearchesEmptyList},
      {typeid(duckdb::MoveConstantsRule), ComparesUnsigned},
      {typeid(duckdb::MoveUnaryMinusRule), ComparesWithNan},
      {typeid(duckdb::InClauseSimplificationRule), TestsTryCast},
  };
  for (auto& rule : rules) {
    for (const auto& [type, veto] : vetoes) {
      if (is(*rule, type)) rule = duckdb::make_uniq<GuardedRule>(std::move(rule), veto);
    }
  }
}

template <typename Test>
bool AnyOperator(const LogicalOperator& plan, Test test) {
  return test(plan) || std::ranges::any_of(plan.children, [&](const Plan& child) {
           return AnyOperator(*child, test);
         });
}

bool MergesRows(const LogicalOperator& step) {
  return step.type == LogicalOperatorType::LOGICAL_DISTINCT ||
         step.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY;
}

bool HasGroupingSets(const LogicalOperator& step) {
  return step.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY &&
         step.Cast<duckdb::LogicalAggregate>().grouping_sets.size() > 1;
}

/// Puts `plan` under a LIMIT that has no limit. The optimizer neither moves a filter through that
/// nor looks below it.
void Fence(Plan& plan) {
  auto fence =
      duckdb::make_uniq<duckdb::LogicalLimit>(duckdb::BoundLimitNode(), duckdb::BoundLimitNode());
  fence->AddChild(std::move(plan));
  plan = std::move(fence);
}

/// DuckDB would move `WHERE random() < 0.1` below a DISTINCT or a GROUP BY, where it is drawn for
/// each row and not for each group. The filter's other terms stay free to reach the scan.
void FenceVolatileTerms(duckdb::LogicalFilter& filter) {
  const auto is_volatile = [](const auto& term) { return term->IsVolatile(); };
  if (std::ranges::none_of(filter.expressions, is_volatile) || !AnyOperator(filter, MergesRows)) {
    return;
  }
  filter.SplitPredicates();
  auto stable = duckdb::make_uniq<duckdb::LogicalFilter>();
  for (auto& term : filter.expressions) {
    if (!is_volatile(term)) stable->expressions.push_back(std::move(term));
  }
  std::erase(filter.expressions, nullptr);
  Plan& input = filter.children[0];
  if (!stable->expressions.empty()) {
    stable->AddChild(std::move(input));
    input = std::move(stable);
  }
  Fence(input);
}

void AddFences(LogicalOperator& step) {
  for (const Plan& child : step.children) AddFences(*child);
  if (step.type == LogicalOperatorType::LOGICAL_FILTER) {
    FenceVolatileTerms(step.Cast<duckdb::LogicalFilter>());
  }
  // DuckDB takes a scalar subquery that groups for one that has a single row for each group, and
  // drops the check. With several grouping sets, the outer rows would be repeated.
  if (step.type == LogicalOperatorType::LOGICAL_DELIM_JOIN &&
      step.Cast<duckdb::LogicalJoin>().join_type == duckdb::JoinType::SINGLE &&
      AnyOperator(*step.children[1], HasGroupingSets)) {
    Fence(step.children[1]);
  }
}

/// For `count(*)`, DuckDB reads a table's first column unless the table has row ids. That column
/// may be large, or one that the files disagree about. So each of Hayfork's scans gets a row id
/// column, which no query can name.
void OfferRowIds(LogicalOperator& step) {
  for (const Plan& child : step.children) OfferRowIds(*child);
  if (step.type != LogicalOperatorType::LOGICAL_GET) return;
  auto& scan = step.Cast<duckdb::LogicalGet>();
  if (scan.function.GetName() != "hayfork_scan") return;
  scan.virtual_columns.emplace(duckdb::COLUMN_IDENTIFIER_ROW_ID,
                               duckdb::TableColumn("rowid", duckdb::LogicalType::BIGINT));
}

}  // namespace

void GuardOptimizer(duckdb::DatabaseInstance& database) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    GuardRules(input.optimizer.rewriter.rules);
    AddFences(*plan);
    OfferRowIds(*plan);
  };
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(database), extension);
}

}  // namespace hayfork
