// Edits a plan before DuckDB optimizes it, so that the keys of its joins can reach the indexes.
// These are the only edits of the pass that change which operators a plan has, apart from taps.

#pragma once

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Resets the connection's PlanState. If the plan has a join, this also turns the estimates on and
/// makes the edits.
void PrepareJoins(duckdb::Binder& binder, Step& plan);

}  // namespace hayfork::planning
