#include "duckdb/plan/plan_pass.h"

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

#include "duckdb/plan/bridge.h"
#include "duckdb/plan/estimates.h"
#include "duckdb/plan/prepare_joins.h"
#include "duckdb/plan/row_limits.h"
#include "duckdb/plan/scan_conditions.h"
#include "duckdb/plan/scan_notes.h"
#include "duckdb/scan_function.h"

namespace hayfork {
namespace {

/// Changes the scan function in the catalog, where DuckDB finds it again whenever it copies a plan.
void EditScanFunction(duckdb::ClientContext& context,
                      const std::function<void(duckdb::TableFunction&)>& edit) {
  duckdb::ExtensionLoader catalog(*context.db, "hayfork");
  catalog.GetTableFunction(kScanFunction).functions.ApplyToFunctions(edit);
}

}  // namespace

void RegisterPlanPass(duck::Connection& connection) {
  using namespace planning;  // NOLINT(google-build-using-namespace)
  duckdb::ClientContext& context = ContextOf(connection);
  EditScanFunction(context, [](duckdb::TableFunction& scan) {
    PlanState::read_bind_info = scan.get_bind_info;
    scan.pushdown_complex_filter = TakeFilters;
    scan.cardinality = EstimateRows;
    scan.statistics = EstimateDistinctValues;
  });
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    PrepareJoins(input.optimizer.binder, *plan);
  };
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    StartNotes(input.context, *plan);
    PassLimitsToScans(input.context, *plan);
    PassConditionsToScans(input.context, plan);
    // These may hold long lists.
    PlanState::Of(input.context).shown.clear();
    PlanState::Of(input.context).withheld.clear();
  };
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(context), extension);
}

void AttachPlanPass(DuckConnection& connection) {
  planning::ContextOf(connection.connection)
      .registered_state->Insert(planning::PlanState::kName,
                                duckdb::make_shared_ptr<planning::PlanState>(connection));
}

}  // namespace hayfork
