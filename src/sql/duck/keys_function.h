#pragma once

#include "sql/duck/errors.h"

namespace hayfork {

/// kKeysFunction, of rewrite/key_subqueries.h.
void RegisterKeysFunction(duck::Connection& connection);

}  // namespace hayfork
