#pragma once

#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Rewrites all that DuckDB, whose own catalog is empty, would not find or would answer wrongly:
/// a SHOW or DESCRIBE in brackets, `schema.table.column`, pipes and tables of files. `sql` must
/// outlive the result.
arrow::Result<QueryText> RewriteNames(Execution& execution, std::string_view sql);

/// Whether a query names a pipe, and so cannot be run twice.
bool ReadsPipe(const StatementContext& statement, const QueryText& text);

}  // namespace hayfork
