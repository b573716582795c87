// The optimizer pass, which tells each of Hayfork's scans what the rest of DuckDB's plan implies.
//
//   prepare_joins.h     keeps DuckDB from plans in which no keys could reach a large table
//   estimates.h         tells DuckDB how many rows the indexes leave, so that it orders joins well
//   scan_conditions.h   finds the conditions that hold for a scan's rows, those of joins included
//   row_limits.h        finds the scans of which a query needs only the first rows
//
// What a scan is told is only a hint: DuckDB still evaluates every condition, join and limit
// itself. The code in this folder uses DuckDB's internal API, and its functions throw.

#pragma once

#include <duckdb_cpp.hpp>

namespace hayfork {

struct DuckConnection;

/// Adds the pass to the database of `connection`, which must have the scan function already.
void RegisterPlanPass(duckdb::cxx::Connection& connection);

/// Lets the pass find the scans of this connection's queries. Call it once, before the first.
void AttachPlanPass(DuckConnection& connection);

}  // namespace hayfork
