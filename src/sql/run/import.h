#pragma once

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

/// Runs COPY FROM, as an INSERT of the rows that a file reader gives. Returns the number of rows.
arrow::Result<int64_t> RunImport(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Import& import);

}  // namespace hayfork
