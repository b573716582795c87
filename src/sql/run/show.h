// Runs SHOW and DESCRIBE, which tell what the catalog holds.

#pragma once

#include "sql/catalog_tables.h"
#include "sql/execution.h"
#include "sql/parse/ast.h"

namespace hayfork {

RowsResult RunShowIndexes(Execution& execution, const ast::ShowIndexes& show);
RowsResult RunShowCreate(const Execution& execution, const ast::ShowCreate& show);
/// Returns null if the name is not that of a table, which leaves the statement to DuckDB.
RowsResult RunDescribe(Execution& execution, const ast::Describe& describe);

}  // namespace hayfork
