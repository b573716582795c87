// Applies an ORDER BY with a LIMIT before the joins that keep every row, as in "the latest 20
// tickets, each with its author and a count of its comments". Only the keys of those 20 rows then
// go to the other tables.

#pragma once

#include <duckdb/planner/operator/logical_limit.hpp>

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Repeats the sort and the limit on the left input of the left joins and scalar subqueries below
/// `limit`, if only that input decides which rows come first. The plan must not be optimized yet.
void LimitBeforeJoins(duckdb::Binder& binder, duckdb::LogicalLimit& limit);

/// Returns the sum of LIMIT and OFFSET, or nothing unless both are constants.
std::optional<duckdb::idx_t> RowsUpToLimit(const duckdb::LogicalLimit& limit);

}  // namespace hayfork::planning
