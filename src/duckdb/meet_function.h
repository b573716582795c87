#pragma once

#include "duckdb/instance.h"

namespace hayfork {

/// kMeetFunction, of rewrite/limits.h.
void RegisterMeetFunction(duck::Connection& connection, DuckInstance& instance);

}  // namespace hayfork
