#pragma once

#include "duckdb/errors.h"

namespace hayfork {

/// kKeysFunction, of rewrite/key_subqueries.h.
void RegisterKeysFunction(duck::Connection& connection);

}  // namespace hayfork
