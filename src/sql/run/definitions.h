// Adds tables and views to the catalog, for callers that have no SQL statement.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

/// Creates a table under `name`, if `if_exists` allows it. `make` runs under the name's write lock.
arrow::Status CreateTable(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                          ast::IfExists if_exists,
                          const std::function<arrow::Result<WritableTablePtr>()>& make);

/// Adds a table or view that the caller has already made.
arrow::Status CreateEntry(Engine& engine, const CatalogEntry& entry,
                          ast::IfExists if_exists = ast::IfExists::kFail);

}  // namespace hayfork
