#include "duckdb/plan/tap.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace hayfork::planning {
namespace {

/// What one thread needs to compute a tap's values.
struct TapThread final : duckdb::OperatorState {
  TapThread(duckdb::ClientContext& context, const Expressions& expressions)
      : executor(context, expressions) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const ExpressionPtr& each : expressions) types.push_back(each->GetReturnType());
    if (!types.empty()) values.Initialize(context, types);
  }

  duckdb::ExpressionExecutor executor;
  duckdb::DataChunk values;
};

class PhysicalTap final : public duckdb::PhysicalOperator {
 public:
  PhysicalTap(duckdb::PhysicalPlan& plan, PhysicalOperator& input, Expressions values,
              std::shared_ptr<TapListener> listener)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, input.GetTypes(),
                         input.estimated_cardinality),
        values_(std::move(values)),
        listener_(std::move(listener)) {
    children.push_back(input);
  }

  std::string GetName() const override { return listener_->name(); }
  bool ParallelOperator() const override { return true; }

  duckdb::PipelineSourceConsumption GetSourceConsumption() const override {
    using enum duckdb::PipelineSourceConsumption;
    return listener_->needs_rows_at_once() ? MAY_STOP_EARLY : ALL_INPUT;
  }

  void BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& group) override {
    PhysicalOperator::BuildPipelines(current, group);
    listener_->OnPipelinesBuilt(current, group);
  }

  duckdb::unique_ptr<duckdb::GlobalOperatorState> GetGlobalOperatorState(
      duckdb::ClientContext& context) const override {
    listener_->OnStart(context);
    return PhysicalOperator::GetGlobalOperatorState(context);
  }

  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(
      duckdb::ExecutionContext& context) const override {
    return duckdb::make_uniq<TapThread>(context.client, values_);
  }

  duckdb::OperatorResultType Execute(duckdb::ExecutionContext& context, duckdb::DataChunk& input,
                                     duckdb::DataChunk& output, duckdb::GlobalOperatorState&,
                                     duckdb::OperatorState& state) const override {
    if (input.size() > 0 && listener_->wants_rows()) {
      auto& thread = state.Cast<TapThread>();
      try {
        thread.values.Reset();
        thread.executor.Execute(input, thread.values);
        listener_->OnRows(context.client, thread.values);
      } catch (const std::exception&) {
        listener_->OnRowsLost();
      }
    }
    output.Reference(input);
    return duckdb::OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  Expressions values_;
  std::shared_ptr<TapListener> listener_;
};

class LogicalTap final : public duckdb::LogicalExtensionOperator {
 public:
  LogicalTap(Expressions values, std::shared_ptr<TapListener> listener)
      : LogicalExtensionOperator(std::move(values)), listener_(std::move(listener)) {}

  std::string GetName() const override { return listener_->name(); }
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override {
    return children[0]->GetColumnBindings();
  }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext&,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    return planner.Make<PhysicalTap>(planner.CreatePlan(*children[0]), std::move(expressions),
                                     listener_);
  }

 private:
  void ResolveTypes() override { types = children[0]->types; }

  std::shared_ptr<TapListener> listener_;
};

}  // namespace

void AddTap(Plan& plan, Expressions values, std::shared_ptr<TapListener> listener) {
  auto tap = duckdb::make_uniq<LogicalTap>(std::move(values), std::move(listener));
  if (plan->has_estimated_cardinality) tap->SetEstimatedCardinality(plan->estimated_cardinality);
  tap->AddChild(std::move(plan));
  plan = std::move(tap);
}

}  // namespace hayfork::planning
