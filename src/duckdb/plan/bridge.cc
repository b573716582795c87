#include "duckdb/plan/bridge.h"

#include <arrow/c/bridge.h>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "core/table/conform.h"
#include "core/table/stored_type.h"
#include "duckdb/repairs/unwrap.h"
#include "duckdb/scan_function.h"

namespace hayfork::planning {

using duck::detail::HandleFactory;

PlanState& PlanState::Of(duckdb::ClientContext& context) {
  return *context.registered_state->Get<PlanState>(kName);
}

duckdb::ClientContext& ContextOf(duck::Connection& connection) {
  return *Unwrap<duckdb_v2_connection_handle>(connection)->context;
}

BoundScan& ScanOf(duckdb::ClientContext& context, const duckdb::FunctionData& bind_data) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the callback only reads it.
  duckdb::TableFunctionGetBindInfoInput input(context,
                                              const_cast<duckdb::FunctionData*>(&bind_data));
  const duckdb::BindInfo info = PlanState::read_bind_info.load()(input);
  const auto place = info.options.at(kScanPlaceOption).GetValue<uint64_t>();
  return *PlanState::Of(context).connection.scans.at(place);
}

BoundScan* ScanOf(duckdb::ClientContext& context, Step& step) {
  if (step.type != StepType::LOGICAL_GET) return nullptr;
  const auto& get = step.Cast<duckdb::LogicalGet>();
  return get.function.GetName() == kScanFunction ? &ScanOf(context, *get.bind_data) : nullptr;
}

void ForEachStep(Step& plan, const std::function<void(Step&)>& visit) {
  visit(plan);
  for (const Plan& input : plan.children) ForEachStep(*input, visit);
}

duckdb::idx_t LargestIndexedTable(duckdb::ClientContext& context, Step& plan) {
  int64_t most = 0;
  ForEachStep(plan, [&](Step& step) {
    const BoundScan* scan = ScanOf(context, step);
    if (scan == nullptr || scan->source.definition().indexes.empty()) return;
    most = std::max(most, scan->source.estimated_rows());
  });
  return most;
}

duck::Expression AsPublic(const duckdb::Expression& expression) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the public API only reads.
  return HandleFactory::Make<duck::Expression>(const_cast<duckdb::Expression*>(&expression));
}

PublicContext::PublicContext(duckdb::ClientContext& context)
    : context_(context),
      wrapper_(HandleFactory::Make<duck::Context>(duckdb::capiv2::Convert(&context_))) {}

std::shared_ptr<arrow::RecordBatch> ToArrow(duckdb::ClientContext& context,
                                            duckdb::DataChunk& chunk) {
  const duckdb::vector<duckdb::LogicalType> types = chunk.GetTypes();
  duckdb::ClientProperties properties = context.GetClientProperties();
  ArrowSchema exported_schema{};
  duckdb::ArrowConverter::ToArrowSchema(&exported_schema, types,
                                        duckdb::vector<std::string>(types.size()), properties);
  const auto schema = OrThrow(arrow::ImportSchema(&exported_schema));
  ArrowArray exported{};
  duckdb::ArrowConverter::ToArrowArray(
      chunk, &exported, properties,
      duckdb::ArrowTypeExtensionData::GetExtensionTypes(context, types));
  const auto batch = OrThrow(arrow::ImportRecordBatch(&exported, schema));
  arrow::FieldVector stored;
  for (const auto& field : schema->fields()) {
    stored.push_back(arrow::field("", OrThrow(StoredType(field->type()))));
  }
  return OrThrow(Conform(*batch, arrow::schema(std::move(stored))));
}

}  // namespace hayfork::planning
