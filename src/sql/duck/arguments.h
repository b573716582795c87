#pragma once

#include <vector>

#include "sql/duck/instance.h"

namespace hayfork {

/// The execution's values for the parameters that `statement` uses. Throws.
std::vector<duck::NamedParam> ArgumentsFor(const duck::SqlStatement& statement,
                                           DuckConnection& connection, DuckInstance& instance);

}  // namespace hayfork
