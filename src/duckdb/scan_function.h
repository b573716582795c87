// How DuckDB reads a Hayfork table.
//
// A replacement scan turns the table's name into a call of the table function `hayfork_scan`. A
// view would do too, but behind a view DuckDB withholds the predicates that could throw.
//
// The function learns its filters from the optimizer pass (plan/plan_pass.h). It uses them only to
// prune, and DuckDB applies them again, so neither an index nor an optimizer that copies the scan
// can change an answer.

#pragma once

#include "duckdb/instance.h"

namespace hayfork {

inline constexpr const char* kScanFunction = "hayfork_scan";
/// The option in a call's bind info that gives its position in DuckConnection::scans.
inline constexpr const char* kScanPlaceOption = "place";

void RegisterScanFunction(duck::Connection& connection, DuckInstance& instance);

}  // namespace hayfork
