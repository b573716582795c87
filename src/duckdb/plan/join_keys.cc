#include "duckdb/plan/join_keys.h"

#include <duckdb/parallel/pipeline.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_join.hpp>

#include "duckdb/plan/lowering.h"

namespace hayfork::planning {
namespace {

constexpr const char* kJoinMarker = "hayfork join";
constexpr duckdb::idx_t kMostKeyBytes = 256 << 20;
/// DuckDB's estimates are cut to this, so that sums and multiples of them cannot overflow.
constexpr duckdb::idx_t kMostExpectedRows = duckdb::idx_t{1} << 48;

struct JoinMarkerData final : duckdb::FunctionData {
  explicit JoinMarkerData(std::shared_ptr<JoinKeys> of) : keys(std::move(of)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<JoinMarkerData>(keys);
  }
  bool Equals(const FunctionData& other) const override {
    return keys == other.Cast<JoinMarkerData>().keys;
  }

  std::shared_ptr<JoinKeys> keys;
};

}  // namespace

ExpressionPtr JoinKeys::Mark(ExpressionPtr condition, Step& first_side) {
  duckdb::unordered_set<duckdb::TableIndex> tables;
  duckdb::LogicalJoin::GetTableReferences(first_side, tables);
  MakeSlots(condition, tables);
  const Step* estimated = &first_side;
  while (!estimated->has_estimated_cardinality && !estimated->children.empty()) {
    estimated = estimated->children[0].get();
  }
  expected_rows_ = std::min<duckdb::idx_t>(estimated->estimated_cardinality, kMostExpectedRows);
  return Marker(kJoinMarker, duckdb::LogicalType::BOOLEAN, std::move(condition),
                duckdb::make_uniq<JoinMarkerData>(shared_from_this()));
}

void JoinKeys::MakeSlots(ExpressionPtr& expression,
                         const duckdb::unordered_set<duckdb::TableIndex>& first_side) {
  duckdb::unordered_set<duckdb::TableIndex> used;
  duckdb::LogicalJoin::GetExpressionBindings(*expression, used);
  const auto is_first = [&](duckdb::TableIndex table) { return first_side.contains(table); };
  if (std::ranges::none_of(used, is_first) ||
      expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_LAMBDA) {
    return;
  }
  if (std::ranges::all_of(used, is_first) && !expression->IsVolatile()) {
    ExpressionPtr slot = SlotColumn(expression->GetReturnType(), slots_.size());
    slots_.push_back(std::exchange(expression, std::move(slot)));
    return;
  }
  duckdb::ExpressionIterator::EnumerateChildren(
      *expression, [&](ExpressionPtr& child) { MakeSlots(child, first_side); });
}

std::shared_ptr<JoinKeys> JoinKeys::OfMarker(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  if (call.Function().GetName() != kJoinMarker) return nullptr;
  return call.BindInfo()->Cast<JoinMarkerData>().keys;
}

void JoinKeys::CollectFrom(duckdb::ClientContext& context, Plan& first_side) {
  if (most_rows_ == 0 || slots_.empty()) return;
  duckdb::vector<duckdb::LogicalType> types;
  for (const ExpressionPtr& slot : slots_) types.push_back(slot->GetReturnType());
  rows_ = std::make_unique<duckdb::ColumnDataCollection>(context, std::move(types));
  AddTap(first_side, std::move(slots_), shared_from_this());
}

void JoinKeys::OnPipelinesBuilt(duckdb::Pipeline&, duckdb::MetaPipeline& group) {
  duckdb::vector<duckdb::shared_ptr<duckdb::Pipeline>> pipelines;
  group.GetPipelines(pipelines, /*recursive=*/false);
  for (const auto& pipeline : pipelines) pipelines_.push_back(pipeline.get());
  for (duckdb::Pipeline* scan : std::exchange(waiting_, {})) Precede(*scan);
}

void JoinKeys::Precede(duckdb::Pipeline& scan) {
  if (pipelines_.empty()) waiting_.push_back(&scan);
  // DuckDB drops an optional dependency if it would close a cycle with a streamed common table.
  for (duckdb::Pipeline* own : pipelines_) duckdb::MetaPipeline::AddOptionalDependency(scan, *own);
}

const duckdb::ColumnDataCollection* JoinKeys::RowsFor(const duckdb::Pipeline& scan) const {
  const auto has_finished = [&](const duckdb::Pipeline* own) {
    return std::ranges::any_of(scan.GetIntraDependencies(), [&](const auto& awaited) {
      return awaited.pipeline.lock().get() == own;
    });
  };
  return !pipelines_.empty() && std::ranges::all_of(pipelines_, has_finished) ? rows_.get()
                                                                              : nullptr;
}

void JoinKeys::OnRows(duckdb::ClientContext&, duckdb::DataChunk& values) {
  const std::scoped_lock lock(mutex_);
  if (!rows_) return;
  if (std::cmp_less_equal(rows_->Count() + values.size(), most_rows_) &&
      rows_->SizeInBytes() < kMostKeyBytes) {
    return rows_->Append(values);
  }
  has_given_up_ = true;
  rows_.reset();
}

void JoinKeys::OnRowsLost() {
  const std::scoped_lock lock(mutex_);
  has_given_up_ = true;
  rows_.reset();
}

}  // namespace hayfork::planning
