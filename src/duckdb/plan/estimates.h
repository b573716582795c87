// Helps DuckDB to plan joins so that the small side is read first, and its keys reach the indexes
// of the large side.

#pragma once

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Returns how many rows a scan will read. For a query with a join, it asks the indexes.
duckdb::unique_ptr<duckdb::NodeStatistics> EstimateRows(duckdb::ClientContext& context,
                                                        const duckdb::FunctionData* bind_data);

/// Returns statistics that say only how many distinct values a column has, or null unless an index
/// knows that. DuckDB would otherwise count them by the rows that the scan reads, and so take a
/// join with one row for as large as the other table.
duckdb::unique_ptr<duckdb::BaseStatistics> EstimateDistinctValues(
    duckdb::ClientContext& context, const duckdb::FunctionData* bind_data, duckdb::column_t column);

}  // namespace hayfork::planning
