// Restricts a DuckDB so that a server's clients may use it. Both functions throw.

#pragma once

#include "duckdb/errors.h"
#include "duckdb/guest_limits.h"

namespace hayfork {

/// Turns off the DuckDB's access to files and extensions, and locks its settings permanently.
void LockForGuests(duck::Connection& connection, const GuestLimits& limits);

/// Returns every function and view in DuckDB's catalog that is not known to be harmless. Whatever a
/// later release adds is therefore closed too.
ClosedNames FindClosedNames(duck::Connection& connection);

}  // namespace hayfork
