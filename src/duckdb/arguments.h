#pragma once

#include <vector>

#include "duckdb/instance.h"

namespace hayfork {

/// Returns the host's values for the parameters that `statement` uses. Throws.
std::vector<duck::NamedParam> ArgumentsFor(const duck::SqlStatement& statement,
                                           DuckConnection& connection, DuckInstance& instance);

}  // namespace hayfork
