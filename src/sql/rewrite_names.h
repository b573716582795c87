#pragma once

#include <arrow/status.h>

#include "sql/execution.h"
#include "sql/rewrite/read_query.h"

namespace hayfork {

/// Replaces the tables that DuckDB, whose own catalog is empty, would not find or would answer
/// wrongly: a SHOW or DESCRIBE in brackets, pipes and tables of files.
arrow::Status RewriteNames(Execution& execution, SqlQuery& query);

}  // namespace hayfork
