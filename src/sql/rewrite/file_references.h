#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Rewrites the tables of files that need more than the name by which DuckDB asks for a table: a
/// list of paths, a call of read_parquet, and a path in a SELECT that asks for `filename`, which
/// `*` then leaves out. Each gets a name within `execution`. Text files become calls of DuckDB's
/// readers that leave nothing to guess. A reader's options are honoured or refused.
arrow::Status NameFileTables(Execution& execution, QueryText& text);

/// Returns the name that DuckDB gives a file's table.
std::string FileTableName(std::string_view path);

}  // namespace hayfork
