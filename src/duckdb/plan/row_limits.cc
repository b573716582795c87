#include "duckdb/plan/row_limits.h"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "core/scan/part_queue.h"
#include "duckdb/field_finder.h"
#include "duckdb/plan/early_limit.h"
#include "duckdb/plan/lowering.h"
#include "duckdb/plan/tap.h"

namespace hayfork::planning {
namespace {

/// The largest LIMIT that a scan is told of, since it keeps a key for each row.
constexpr duckdb::idx_t kMostFirstRows = 1 << 20;

using Order = duckdb::vector<duckdb::BoundOrderByNode>;

/// Shows a FirstRows the rows that reach the sort.
class FirstRowsObserver final : public TapListener {
 public:
  explicit FirstRowsObserver(std::shared_ptr<FirstRows> wanted) : wanted_(std::move(wanted)) {}

  std::string name() const override { return "HAYFORK_FIRST_ROWS"; }
  bool wants_rows() const override { return true; }
  bool needs_rows_at_once() const override { return true; }
  void OnRows(duckdb::ClientContext& context, duckdb::DataChunk& values) override {
    wanted_->Observe(*ToArrow(context, values));
  }

 private:
  std::shared_ptr<FirstRows> wanted_;
};

/// A scan whose rows stream to the sort, and its field for each of the leading sort keys.
struct Feeder {
  BoundScan* scan = nullptr;
  std::vector<FieldRef> fields;
};

/// Returns how many of a step's leading inputs stream through it, such that leaving out one of
/// their rows removes the rows that are made of it, and changes no others.
size_t StreamingInputs(const Step& step) {
  using enum duckdb::JoinType;
  switch (step.type) {
    case StepType::LOGICAL_UNION:
      return step.Cast<duckdb::LogicalSetOperation>().setop_all ? step.children.size() : 0;
    case StepType::LOGICAL_ANY_JOIN:
    case StepType::LOGICAL_COMPARISON_JOIN: {
      constexpr std::array kKeepOthers = {INNER, LEFT, SEMI, ANTI, MARK, SINGLE};
      return std::ranges::count(kKeepOthers, step.Cast<duckdb::LogicalJoin>().join_type);
    }
    case StepType::LOGICAL_CROSS_PRODUCT:
    case StepType::LOGICAL_EXTENSION_OPERATOR:
      return 1;
    default:
      return WorksRowByRow(step) ? 1 : 0;
  }
}

void FindFeeders(duckdb::ClientContext& context, Step& step, Expressions keys,
                 std::vector<Feeder>* feeders) {
  if (BoundScan* scan = ScanOf(context, step)) {
    Feeder& feeder = feeders->emplace_back(Feeder{scan});
    const FieldFinder finder(*scan->source.definition().schema);
    for (ExpressionPtr& key : keys) {
      NumberAsInTable(step.Cast<duckdb::LogicalGet>(), key);
      const std::optional<Operand> value = finder.ValueOf(AsPublic(*key));
      if (!value || value->type.family == KeyType::kUnordered) break;
      feeder.fields.push_back(value->field);
    }
    if (!keys.empty() && feeder.fields.empty()) feeders->pop_back();
    return;
  }
  for (size_t i = 0; i < StreamingInputs(step); ++i) {
    Expressions lowered = CopyOf(keys);
    for (ExpressionPtr& key : lowered) Lower(step, i, key);
    FindFeeders(context, *step.children[i], std::move(lowered), feeders);
  }
}

bool MayStopEarly(const Source& source, const SortKey& key) {
  if (source.table) return CanStopEarly(*source.table, key);
  // Whether such an index can order the rows is for the scan to find out.
  return std::ranges::any_of(source.definition().indexes, [&](const auto& index) {
    return std::ranges::count(index->fields, key.field) > 0;
  });
}

/// Tells the scans below `input` that only its first `count` rows in `order` are needed. Returns
/// the scans that it told.
std::vector<Feeder> Limit(duckdb::ClientContext& context, Plan& input, duckdb::idx_t count,
                          const Order& order) {
  if (count == 0 || count > kMostFirstRows) return {};
  Expressions keys;
  for (const duckdb::BoundOrderByNode& key : order) keys.push_back(key.expression->Copy());
  std::vector<Feeder> feeders;
  FindFeeders(context, *input, CopyOf(keys), &feeders);
  if (feeders.empty()) return {};

  // The scans share the best rows so far, and so must all go by the same leading keys.
  size_t shared = keys.size();
  for (const Feeder& feeder : feeders) shared = std::min(shared, feeder.fields.size());
  std::vector<SortKey> sort_keys;
  sort_keys.reserve(shared);
  for (size_t i = 0; i < shared; ++i) {
    sort_keys.push_back({feeders[0].fields[i], order[i].type == duckdb::OrderType::DESCENDING,
                         order[i].null_order == duckdb::OrderByNullType::NULLS_FIRST});
  }
  auto wanted = std::make_shared<FirstRows>(count, std::move(sort_keys), shared < keys.size());
  bool may_stop = false;
  for (const Feeder& feeder : feeders) {
    const auto& own = feeder.scan->first_rows.emplace_back(
        wanted->WithFields(std::span(feeder.fields).first(shared)));
    may_stop |= shared > 0 && MayStopEarly(feeder.scan->source, own->order()[0]);
  }
  if (may_stop && PlanState::Of(context).host().scan_settings().use_indexes) {
    keys.resize(shared);
    AddTap(input, std::move(keys), std::make_shared<FirstRowsObserver>(std::move(wanted)));
  }
  return feeders;
}

void PassLimit(duckdb::ClientContext& context, duckdb::LogicalLimit& limit) {
  const duckdb::idx_t count = RowsUpToLimit(limit).value_or(0);
  // DuckDB leaves the sort and the limit apart if the limit is large.
  Step* below = limit.children[0].get();
  while (below->type == StepType::LOGICAL_PROJECTION) below = below->children[0].get();
  if (below->type == StepType::LOGICAL_ORDER_BY) {
    Limit(context, below->children[0], count, below->Cast<duckdb::LogicalOrder>().orders);
  } else {
    Limit(context, limit.children[0], count, {});
  }
}

/// `min(x)` needs only the first row in the order of x, and `max(x)` the last.
void PassExtremes(duckdb::ClientContext& context, duckdb::LogicalAggregate& aggregate) {
  if (!aggregate.groups.empty()) return;
  std::vector<Order> orders;
  for (const ExpressionPtr& each : aggregate.expressions) {
    const auto& call = each->Cast<duckdb::BoundAggregateExpression>();
    const bool is_max = call.Function().GetName() == "max";
    if ((!is_max && call.Function().GetName() != "min") || call.GetChildren().size() != 1 ||
        call.GetFilter()) {
      return;
    }
    orders.emplace_back().emplace_back(
        is_max ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
        duckdb::OrderByNullType::NULLS_LAST, call.GetChildren()[0]->Copy());
  }
  // A scan that misses one of the orders must read all of its rows.
  std::map<BoundScan*, size_t> told;
  for (const Order& order : orders) {
    for (const Feeder& feeder : Limit(context, aggregate.children[0], 1, order))
      ++told[feeder.scan];
  }
  for (const auto& [scan, count] : told) {
    if (count < orders.size()) scan->first_rows.clear();
  }
}

}  // namespace

void PassLimitsToScans(duckdb::ClientContext& context, Step& plan) {
  if (plan.type == StepType::LOGICAL_RECURSIVE_CTE) {
    // The best rows of one round of the recursion say nothing about the next round.
    return PassLimitsToScans(context, *plan.children[0]);
  }
  for (const Plan& input : plan.children) PassLimitsToScans(context, *input);
  if (plan.type == StepType::LOGICAL_TOP_N) {
    const auto& top = plan.Cast<duckdb::LogicalTopN>();
    Limit(context, plan.children[0], top.limit + top.offset, top.orders);
  } else if (plan.type == StepType::LOGICAL_LIMIT) {
    PassLimit(context, plan.Cast<duckdb::LogicalLimit>());
  } else if (plan.type == StepType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    PassExtremes(context, plan.Cast<duckdb::LogicalAggregate>());
  }
}

}  // namespace hayfork::planning
