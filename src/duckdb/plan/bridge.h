// Joins DuckDB's internal API to its public one, on which the rest of Hayfork is written.

#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include <arrow/record_batch.h>
#include <duckdb/main/capi_v2/capi_v2_internal.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include "duckdb/errors.h"
#include "duckdb/instance.h"

namespace hayfork::planning {

/// One operator of a logical plan.
using Step = duckdb::LogicalOperator;
using StepType = duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<Step>;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
using Expressions = duckdb::vector<ExpressionPtr>;

/// What the pass keeps for one connection.
struct PlanState final : duckdb::ClientContextState {
  static constexpr const char* kName = "hayfork";
  /// The scan function's callback that names the scan behind some bind data.
  static inline std::atomic<duckdb::table_function_get_bind_info_t> read_bind_info;

  static PlanState& Of(duckdb::ClientContext& context);
  explicit PlanState(DuckConnection& owner) : connection(owner) {}

  QueryHost& host() const { return *connection.host; }

  DuckConnection& connection;
  /// The column types of each table that the present query joins. It is empty for a query without
  /// a join, which needs no estimates.
  std::map<const TableDefinition*, duckdb::vector<duckdb::LogicalType>> joined_tables;
  /// The windows with which DuckDB numbers the outer rows of a correlated subquery. Any distinct
  /// numbers serve it as well, so rows may be left out below these windows.
  duckdb::unordered_set<duckdb::TableIndex> row_labels;
  /// For each scan, the conditions that DuckDB has shown it, numbered as in its table.
  std::map<const BoundScan*, Expressions> shown;
  /// For the estimates: conditions that DuckDB may not show a scan, since it moves none that could
  /// raise an error into a view or a subquery.
  std::map<const BoundScan*, Expressions> withheld;
};

duckdb::ClientContext& ContextOf(duck::Connection& connection);

/// Returns the scan to which the bind data of a call of the scan function belongs.
BoundScan& ScanOf(duckdb::ClientContext& context, const duckdb::FunctionData& bind_data);
/// Returns null unless `step` reads one of Hayfork's tables.
BoundScan* ScanOf(duckdb::ClientContext& context, Step& step);

/// Calls `visit` for each step of a plan, before it does for the step's inputs.
void ForEachStep(Step& plan, const std::function<void(Step&)>& visit);

/// Returns the rows of the largest table with an index that `plan` reads, or 0.
duckdb::idx_t LargestIndexedTable(duckdb::ClientContext& context, Step& plan);

/// Returns a view of `expression` through the public API.
duck::Expression AsPublic(const duckdb::Expression& expression);

/// A view of a running query's context through the public API.
class PublicContext {
 public:
  explicit PublicContext(duckdb::ClientContext& context);
  duck::Factory& factory() { return wrapper_.GetFactory(); }

 private:
  duckdb::capiv2::CV2CallbackContext context_;
  duck::Context wrapper_;
};

/// Returns a copy of `chunk` in stored types.
std::shared_ptr<arrow::RecordBatch> ToArrow(duckdb::ClientContext& context,
                                            duckdb::DataChunk& chunk);

}  // namespace hayfork::planning
