// How DuckDB reads a Hayfork table.
//
// A replacement scan turns the table's name into a call of the table function `hayfork_scan`. A
// view would do too, but behind a view DuckDB withholds the predicates that could throw.
//
// The function never accepts a predicate. It uses each to prune, and DuckDB applies it again, so
// neither an index nor an optimizer that copies the scan can change an answer.

#pragma once

#include "duckdb/instance.h"

namespace hayfork {

inline constexpr const char* kScanFunction = "hayfork_scan";

void RegisterScanFunction(duck::Connection& connection, DuckInstance& instance);
void RegisterReplacementScan(DuckConnection& connection, DuckInstance& instance);

}  // namespace hayfork
