#include "duckdb/lookup/read_lookup.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/scalar.h>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_unnest_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/planner.hpp>

#include "core/base/names.h"
#include "duckdb/arguments.h"
#include "duckdb/lookup/argument_tags.h"
#include "duckdb/lookup/casts.h"
#include "duckdb/lookup/condition_binder.h"
#include "duckdb/plan/lowering.h"
#include "duckdb/repairs/unwrap.h"
#include "duckdb/syntax/parse.h"

namespace hayfork {
namespace lookup {
namespace {

using planning::Step;
using planning::StepType;
using Stages = std::vector<LookupStage>;

constexpr size_t kMostTables = 16;

/// Returns the stage to which more work can be added.
LookupStage& OpenStage(Stages& stages) {
  return stages.back().window.cuts() ? stages.emplace_back() : stages.back();
}

bool IsUncut(const Stages& stages) {
  return stages.size() == 1 && !stages[0].window.cuts() && stages[0].distinct.empty();
}

class PlanReader {
 public:
  PlanReader(duckdb::ClientContext& context, LookupReading& reading)
      : context_(context), reading_(reading), query_(reading.query), binder_(context, reading) {}

  void ReadQuery(Step& plan, const duckdb::vector<duckdb::Identifier>& names) {
    PinSelectedArguments(plan);
    query_.stages = Read(plan);
    const auto bindings = plan.GetColumnBindings();
    for (size_t i = 0; i < names.size(); ++i) {
      LookupOutput& output = query_.outputs.emplace_back(OutputAt(bindings.at(i)));
      output.name = names[i].GetIdentifierName();
    }
  }

 private:
  /// An argument in a select list shows in the result, or in a column's name.
  void PinSelectedArguments(const Step& step) {
    for (const auto& each : step.expressions) {
      if (step.type == StepType::LOGICAL_PROJECTION) binder_.PinArguments(*each);
    }
    for (const auto& child : step.children) PinSelectedArguments(*child);
  }

  LookupOutput OutputAt(duckdb::ColumnBinding binding) {
    return Selected(duckdb::BoundColumnRefExpression(duckdb::LogicalType::ANY, binding));
  }

  LookupOutput Selected(const duckdb::Expression& expression) {
    if (const LookupOutput* output = binder_.OutputOf(expression)) return *output;
    const duckdb::LogicalType& type = expression.GetReturnType();
    const bool is_plain =
        (type.IsNumeric() || type == duckdb::LogicalType::VARCHAR ||
         type == duckdb::LogicalType::BOOLEAN || type == duckdb::LogicalType::DATE ||
         type == duckdb::LogicalType::SQLNULL);
    if (auto constant = is_plain ? binder_.ConstantOf(expression, /*may_be_null=*/true) : nullptr) {
      return {.kind = LookupOutput::kConstant, .constant = std::move(constant)};
    }
    // DuckDB plans EXISTS as `count(*) = 1` over a LIMIT 1.
    if (counts_one_row_ &&
        expression.GetExpressionType() == duckdb::ExpressionType::COMPARE_EQUAL) {
      const auto& sides = expression.Cast<duckdb::BoundFunctionExpression>().GetChildren();
      const LookupOutput* count = binder_.OutputOf(*sides[0]);
      const auto one = binder_.ConstantOf(*sides[1]);
      if (count != nullptr && count->kind == LookupOutput::kCountRows && one &&
          OrThrow(one->GetScalar(0))->Equals(arrow::Int64Scalar(1))) {
        return {.kind = LookupOutput::kExists};
      }
    }
    throw NotALookup("an expression in the select list");
  }

  Stages Read(Step& step) {
    switch (step.type) {
      case StepType::LOGICAL_GET:
        return ReadTable(step.Cast<duckdb::LogicalGet>());
      case StepType::LOGICAL_PROJECTION:
        return ReadProjection(step.Cast<duckdb::LogicalProjection>());
      case StepType::LOGICAL_FILTER: {
        Stages stages = ReadRows(*step.children[0]);
        for (const auto& each : step.expressions) binder_.ReadInto(*each, &OpenStage(stages).tests);
        return stages;
      }
      case StepType::LOGICAL_ORDER_BY:
        return ReadOrder(step.Cast<duckdb::LogicalOrder>());
      case StepType::LOGICAL_DISTINCT:
        return ReadDistinct(step.Cast<duckdb::LogicalDistinct>());
      case StepType::LOGICAL_LIMIT:
        return ReadLimit(step.Cast<duckdb::LogicalLimit>());
      case StepType::LOGICAL_AGGREGATE_AND_GROUP_BY:
        return ReadAggregates(step.Cast<duckdb::LogicalAggregate>());
      case StepType::LOGICAL_CROSS_PRODUCT:
      case StepType::LOGICAL_COMPARISON_JOIN:
      case StepType::LOGICAL_ANY_JOIN:
        return ReadJoin(step);
      case StepType::LOGICAL_MATERIALIZED_CTE:
        ctes_[step.Cast<duckdb::LogicalMaterializedCTE>().table_index.index] =
            step.children[0].get();
        return Read(*step.children[1]);
      case StepType::LOGICAL_CTE_REF:
        return ReadCte(step.Cast<duckdb::LogicalCTERef>());
      case StepType::LOGICAL_DELIM_JOIN:
        throw NotALookup("a correlated subquery");
      default:
        throw NotALookup("the plan has a step " + step.GetName());
    }
  }

  Stages ReadRows(Step& step) {
    Stages stages = Read(step);
    if (query_.aggregates) throw NotALookup("more work on the result of an aggregate");
    return stages;
  }

  Stages ReadTable(duckdb::LogicalGet& get) {
    const BoundScan* scan = planning::ScanOf(context_, get);
    if (scan == nullptr) throw NotALookup("a table function, or a file that is not Parquet");
    if (reading_.tables.size() == kMostTables) throw NotALookup("too many tables");
    const int table = static_cast<int>(reading_.tables.size());
    reading_.tables.push_back(scan->source);
    for (size_t i = 0; i < get.GetColumnIds().size(); ++i) {
      const duckdb::idx_t column = get.GetColumnIds()[i].GetPrimaryIndex();
      if (std::cmp_greater_equal(column, scan->source.definition().schema->num_fields())) continue;
      binder_.Define(get.table_index, i,
                     LookupOutput{.field = {table, {static_cast<int>(column)}}});
    }
    return {{.joins = {{table}}}};
  }

  Stages ReadProjection(duckdb::LogicalProjection& projection) {
    Stages stages = Read(*projection.children[0]);
    for (size_t i = 0; i < projection.expressions.size(); ++i) {
      LookupOutput output = Selected(*projection.expressions[i]);
      constants_ += output.kind == LookupOutput::kConstant ? 1 : 0;
      binder_.Define(projection.table_index, i, std::move(output));
    }
    return stages;
  }

  Stages ReadCte(const duckdb::LogicalCTERef& use) {
    const auto found = ctes_.find(use.cte_index.index);
    if (found == ctes_.end()) throw NotALookup("a recursive query");
    Stages stages = Read(*found->second);
    const auto bindings = found->second->GetColumnBindings();
    for (size_t i = 0; i < use.chunk_types.size(); ++i) {
      binder_.Define(use.table_index, i, OutputAt(bindings.at(i)));
    }
    return stages;
  }

  Stages ReadDistinct(const duckdb::LogicalDistinct& step) {
    const auto bindings = step.children[0]->GetColumnBindings();
    if (step.distinct_type != duckdb::DistinctType::DISTINCT ||
        step.distinct_targets.size() != bindings.size()) {
      throw NotALookup("DISTINCT on only some of the columns");
    }
    Stages stages = ReadRows(*step.children[0]);
    std::vector<LookupField>& columns = OpenStage(stages).distinct;
    columns.clear();
    for (const duckdb::ColumnBinding& binding : bindings) {
      const LookupOutput output = OutputAt(binding);
      if (output.kind == LookupOutput::kColumn) columns.push_back(output.field);
    }
    if (columns.empty()) throw NotALookup("DISTINCT on constants");
    return stages;
  }

  Stages ReadOrder(const duckdb::LogicalOrder& order) {
    // A sort key is computed in the select list, where it would be refused under another name.
    for (const duckdb::BoundOrderByNode& key : order.orders) {
      planning::ExpressionPtr computed = key.expression->Copy();
      if (order.children[0]->type == StepType::LOGICAL_PROJECTION) {
        planning::Lower(*order.children[0], 0, computed);
      }
      if (computed->GetExpressionType() != duckdb::ExpressionType::BOUND_COLUMN_REF) {
        throw NotALookup("ORDER BY an expression");
      }
    }
    Stages stages = ReadRows(*order.children[0]);
    std::vector<LookupSortKey>& keys = OpenStage(stages).order;
    keys.clear();
    for (const duckdb::BoundOrderByNode& key : order.orders) {
      const std::optional<LookupField> column = binder_.ColumnOf(*key.expression);
      if (!column) throw NotALookup("ORDER BY an expression");
      keys.push_back({*column, key.type == duckdb::OrderType::DESCENDING,
                      key.null_order == duckdb::OrderByNullType::NULLS_FIRST});
    }
    return stages;
  }

  std::optional<LookupCount> ReadCount(const duckdb::BoundLimitNode& bound) {
    if (bound.Type() == duckdb::LimitNodeType::UNSET) return std::nullopt;
    LookupCount count;
    if (bound.Type() == duckdb::LimitNodeType::CONSTANT_VALUE) {
      count.fixed =
          static_cast<int64_t>(std::min<uint64_t>(bound.GetConstantValue(), count.largest));
      return count;
    }
    const bool is_argument =
        bound.Type() == duckdb::LimitNodeType::EXPRESSION_VALUE &&
        bound.GetValueExpression().GetExpressionType() == duckdb::ExpressionType::VALUE_PARAMETER;
    const std::optional<ArgumentTag> tag =
        is_argument ? TagOf(bound.GetValueExpression()) : std::nullopt;
    if (!tag) throw NotALookup("LIMIT an expression");
    count.argument = tag->argument;
    if (tag->is_cast) count.largest = INT32_MAX;
    reading_.may_vary[count.argument] = true;
    return count;
  }

  Stages ReadLimit(const duckdb::LogicalLimit& limit) {
    Stages stages = Read(*limit.children[0]);
    if (query_.window.cuts()) throw NotALookup("more work on the result of an aggregate");
    LookupWindow& window = query_.aggregates ? query_.window : OpenStage(stages).window;
    window = {ReadCount(limit.limit_val), ReadCount(limit.offset_val)};
    return stages;
  }

  Stages ReadAggregates(const duckdb::LogicalAggregate& step) {
    constexpr std::pair<const char*, LookupOutput::Kind> kFunctions[] = {
        {"count_star", LookupOutput::kCountRows},
        {"count", LookupOutput::kCount},
        {"sum", LookupOutput::kSum},
        {"min", LookupOutput::kMin},
        {"max", LookupOutput::kMax}};
    if (!step.groups.empty() || step.grouping_sets.size() > 1) throw NotALookup("GROUP BY");
    Stages stages = ReadRows(*step.children[0]);
    for (size_t i = 0; i < step.expressions.size(); ++i) {
      const auto& call = step.expressions[i]->Cast<duckdb::BoundAggregateExpression>();
      const auto* known = std::ranges::find_if(
          kFunctions, [&](const auto& each) { return call.Function().GetName() == each.first; });
      if (known == std::end(kFunctions) || call.IsDistinct() || call.GetFilter() ||
          call.GetOrderBys() || call.GetChildren().size() > 1) {
        throw NotALookup("an aggregate other than a plain count, sum, min or max");
      }
      LookupOutput output{known->second};
      if (call.GetChildren().empty() ||
          (output.kind == LookupOutput::kCount && binder_.ConstantOf(*call.GetChildren()[0]))) {
        output.kind = LookupOutput::kCountRows;
      } else {
        output.field = AggregatedColumn(*call.GetChildren()[0], output.kind);
      }
      binder_.Define(step.aggregate_index, i, std::move(output));
    }
    const std::optional<LookupCount>& limit = stages.back().window.limit;
    counts_one_row_ = limit && limit->argument < 0 && limit->fixed == 1;
    query_.aggregates = true;
    return stages;
  }

  LookupField AggregatedColumn(const duckdb::Expression& value, LookupOutput::Kind kind) const {
    // DuckDB widens small integers before it adds them.
    const duckdb::Expression* input = CastInput(value);
    const bool widened = kind == LookupOutput::kSum && input != nullptr &&
                         value.GetReturnType().IsIntegral() && value.GetReturnType().IsSigned() &&
                         KeepsValues(input->GetReturnType(), value.GetReturnType());
    const std::optional<LookupField> column = binder_.ColumnOf(widened ? *input : value);
    if (!column) throw NotALookup("an aggregate of an expression");
    return *column;
  }

  /// Reads `value = ANY(list)`, which DuckDB plans as a join with the list's elements.
  Stages ReadAny(const duckdb::LogicalComparisonJoin& join) {
    const Step& selected = *join.children[1];
    const auto is_column = [](const duckdb::Expression& each) {
      return each.GetExpressionType() == duckdb::ExpressionType::BOUND_COLUMN_REF;
    };
    if (selected.type != StepType::LOGICAL_PROJECTION || !is_column(*selected.expressions[0]) ||
        selected.children[0]->type != StepType::LOGICAL_UNNEST ||
        selected.children[0]->expressions.size() != 1 ||
        selected.children[0]->children[0]->type != StepType::LOGICAL_DUMMY_SCAN ||
        join.conditions.size() != 1 || !join.conditions[0].IsComparison() ||
        join.conditions[0].GetComparisonType() != duckdb::ExpressionType::COMPARE_EQUAL) {
      throw NotALookup("a subquery in a condition");
    }
    Stages stages = ReadRows(*join.children[0]);
    const auto& unnest =
        selected.children[0]->expressions[0]->Cast<duckdb::BoundUnnestExpression>();
    binder_.Define(join.mark_index, 0,
                   binder_.IsInList(join.conditions[0].GetLHS(), *unnest.Child()));
    return stages;
  }

  Stages ReadJoin(Step& step) {
    using duckdb::JoinType;
    const JoinType type = step.type == StepType::LOGICAL_CROSS_PRODUCT
                              ? JoinType::INNER
                              : step.Cast<duckdb::LogicalJoin>().join_type;
    const bool compares = step.type == StepType::LOGICAL_COMPARISON_JOIN;
    if (type == JoinType::MARK && compares)
      return ReadAny(step.Cast<duckdb::LogicalComparisonJoin>());
    if (type != JoinType::INNER && type != JoinType::LEFT) {
      throw NotALookup("a join that is neither inner nor left");
    }
    Stages left = ReadRows(*step.children[0]);
    const int constants_before = constants_;
    Stages right = ReadRows(*step.children[1]);
    if (type == JoinType::INNER && !IsUncut(right)) std::swap(left, right);
    if (!IsUncut(right)) throw NotALookup("a join with a subquery that has LIMIT or DISTINCT");

    std::vector<LookupCondition>& tests = right[0].tests;
    if (step.type == StepType::LOGICAL_ANY_JOIN) {
      binder_.ReadInto(*step.Cast<duckdb::LogicalAnyJoin>().condition, &tests);
    } else if (compares) {
      for (const duckdb::JoinCondition& each :
           step.Cast<duckdb::LogicalComparisonJoin>().conditions) {
        if (each.IsComparison()) {
          tests.push_back(binder_.Compare(each.GetLHS(), each.GetComparisonType(), each.GetRHS()));
        } else {
          binder_.ReadInto(each.GetJoinExpression(), &tests);
        }
      }
    }
    LookupStage& stage = left.back().distinct.empty() ? OpenStage(left) : left.emplace_back();
    if (type == JoinType::INNER) {
      std::ranges::move(right[0].joins, std::back_inserter(stage.joins));
      std::ranges::move(tests, std::back_inserter(stage.tests));
    } else if (right[0].joins.size() == 1 && constants_ == constants_before) {
      stage.joins.push_back({right[0].joins[0].table, /*is_left=*/true, std::move(tests)});
    } else {
      throw NotALookup("a left join with more than the columns of one table");
    }
    return left;
  }

  duckdb::ClientContext& context_;
  LookupReading& reading_;
  LookupQuery& query_;
  ConditionBinder binder_;
  std::map<duckdb::idx_t, Step*> ctes_;
  /// How many constants the select lists have had so far.
  int constants_ = 0;
  bool counts_one_row_ = false;
};

}  // namespace
}  // namespace lookup

LookupReading ReadLookup(DuckInstance& instance, DuckConnection& connection,
                         const ParsedQuery& query, std::span<const ArgumentPlace> arguments) {
  const duck::SqlStatement& statement = StatementOf(query);
  if (statement.GetStatementType() != duck::StatementType::SELECT) {
    return {.refusal = "it is not one SELECT"};
  }
  const std::vector<duck::NamedParam> parameters = ArgumentsFor(statement, connection, instance);
  auto tagged = Unwrap<duckdb_v2_sql_statement_handle>(statement)->Copy();
  lookup::TagArguments(*tagged->Cast<duckdb::SelectStatement>().node, arguments);

  LookupReading reading{.may_vary = std::vector<bool>(arguments.size())};
  duckdb::ClientContext& context = planning::ContextOf(connection.connection);
  context.RunFunctionInTransaction([&] {
    duckdb::Planner planner(context);
    for (const duck::NamedParam& each : parameters) {
      planner.parameter_data.emplace(
          duckdb::Identifier(each.name),
          duckdb::BoundParameterData(*Unwrap<duckdb_v2_value_handle>(each.value)));
    }
    planner.CreatePlan(std::move(tagged));
    try {
      if (!planner.plan) throw lookup::NotALookup("the type of a parameter is unknown");
      lookup::PlanReader(context, reading).ReadQuery(*planner.plan, planner.names);
    } catch (const lookup::NotALookup& refusal) {
      reading.refusal = refusal.what();
    }
  });
  return reading;
}

}  // namespace hayfork
