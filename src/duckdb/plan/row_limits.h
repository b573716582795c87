// Finds the scans of which a query needs only the first rows: those under a LIMIT, with or without
// an ORDER BY, and those under `min` and `max`.
//
// A scan cannot tell which of its rows survive the filters and joins above it. So a tap below the
// sort shows it the keys of the rows that did, and it stops once no further row can beat those.

#pragma once

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Sets the `first_rows` of the scans in a plan that DuckDB has optimized.
void PassLimitsToScans(duckdb::ClientContext& context, Step& plan);

}  // namespace hayfork::planning
