// Finds the conditions that a scan's rows must meet in order to affect the result.
//
// DuckDB itself brings a scan the conditions on its own columns. A walk down the finished plan
// brings it the others: those of joins and of `IN (SELECT ...)`, those on the elements of an
// unnested list, and those that an OR shares with other tables.

#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Receives the conditions that DuckDB has brought to a scan. It leaves them all in `filters`, so
/// DuckDB still applies them, and a later call brings all that still apply.
void TakeFilters(duckdb::ClientContext& context, duckdb::LogicalGet& get,
                 duckdb::FunctionData* bind_data, Expressions& filters);

/// Walks down a plan that DuckDB has optimized.
void PassConditionsToScans(duckdb::ClientContext& context, Plan& plan);

}  // namespace hayfork::planning
