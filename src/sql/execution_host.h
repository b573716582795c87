#pragma once

#include <memory>

#include "sql/duck.h"
#include "sql/execution.h"

namespace hayfork {

/// Returns the host through which one query in DuckDB reaches the execution's tables and views.
std::shared_ptr<QueryHost> MakeQueryHost(std::shared_ptr<Execution> execution, Duck& duck);

}  // namespace hayfork
