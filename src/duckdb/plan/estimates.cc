#include "duckdb/plan/estimates.h"

#include <duckdb/storage/statistics/node_statistics.hpp>

#include "duckdb/plan/condition_reader.h"

namespace hayfork::planning {

duckdb::unique_ptr<duckdb::NodeStatistics> EstimateRows(duckdb::ClientContext& context,
                                                        const duckdb::FunctionData* bind_data) {
  const PlanState& state = PlanState::Of(context);
  BoundScan& scan = ScanOf(context, *bind_data);
  const auto withheld = state.withheld.find(&scan);
  if (!scan.estimated_rows && !state.joined_tables.empty() &&
      (scan.filters || withheld != state.withheld.end())) {
    ScanFilters filters = scan.filters.value_or(ScanFilters());
    if (withheld != state.withheld.end()) {
      ReadConditions(context, scan.source, withheld->second, nullptr, &filters);
    }
    scan.estimated_rows =
        std::max<int64_t>(1, OrThrow(state.host().EstimateRows(scan.source, filters.rows)));
  }
  const int64_t all = scan.source.estimated_rows();
  const int64_t rows = std::min(all, scan.estimated_rows.value_or(all));
  // Only the rows of a table that has been listed are a limit that DuckDB may rely on.
  return scan.source.table ? duckdb::make_uniq<duckdb::NodeStatistics>(rows, all)
                           : duckdb::make_uniq<duckdb::NodeStatistics>(rows);
}

duckdb::unique_ptr<duckdb::BaseStatistics> EstimateDistinctValues(
    duckdb::ClientContext& context, const duckdb::FunctionData* bind_data,
    duckdb::column_t column) {
  const PlanState& state = PlanState::Of(context);
  if (state.joined_tables.empty()) return nullptr;
  const Source& source = ScanOf(context, *bind_data).source;
  const auto types = state.joined_tables.find(&source.definition());
  if (!source.table || types == state.joined_tables.end()) return nullptr;
  for (const TableIndex& index : source.table->indexes()) {
    const std::vector<FieldRef>& fields = index.definition->fields;
    if (fields.size() != 1 || fields[0].is_nested() || !std::cmp_equal(fields[0].column, column)) {
      continue;
    }
    const std::optional<int64_t> keys = index.definition->unique ? source.table->live_rows()
                                        : index.index            ? index.index->distinct_keys()
                                                                 : std::nullopt;
    if (keys.value_or(0) == 0) continue;
    auto statistics = duckdb::BaseStatistics::CreateUnknown(types->second[column]).ToUnique();
    statistics->SetDistinctCount(*keys);
    return statistics;
  }
  return nullptr;
}

}  // namespace hayfork::planning
