#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

/// Rewrites all that DuckDB, whose own catalog is empty, would not find or would answer wrongly:
/// a SHOW or DESCRIBE in brackets, `schema.table.column`, and tables of files.
arrow::Result<std::string> RewriteNames(Execution& execution, std::string_view sql);

}  // namespace hayfork
