// Makes a DuckDB fit for a server's clients. Both functions throw.

#pragma once

#include "duckdb/errors.h"
#include "duckdb/guest_limits.h"

namespace hayfork {

/// Turns off its access to files and extensions, and locks its settings, for good.
void LockForGuests(duck::Connection& connection, const GuestLimits& limits);

/// Everything in its catalog that is not known to be harmless, so that what a later DuckDB adds is
/// closed too.
ClosedNames FindClosedNames(duck::Connection& connection);

}  // namespace hayfork
