#pragma once

#include <memory>

#include "duckdb/duck_database.h"
#include "sql/execution.h"

namespace hayfork {

/// Returns the host through which one query in DuckDB reaches the execution's tables and views.
std::shared_ptr<QueryHost> MakeQueryHost(std::shared_ptr<Execution> execution, DuckDatabase& duck);

}  // namespace hayfork
