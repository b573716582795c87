// The end of the walk of scan_conditions.h, where a scan gets its conditions.

#pragma once

#include "duckdb/plan/bridge.h"

namespace hayfork::planning {

/// Adds `conditions` to the filters of the scan at `plan`. For those that need the keys of a join,
/// it puts a tap on the scan, which waits for the keys and adds them when the scan starts.
void GiveConditions(duckdb::ClientContext& context, Plan& plan, BoundScan& scan,
                    Expressions conditions);

}  // namespace hayfork::planning
