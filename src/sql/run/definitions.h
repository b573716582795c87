// Runs the statements that create and drop tables, views and indexes.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

/// Returns the number of rows put in the table.
arrow::Result<int64_t> RunCreateTable(Engine& engine, const ExecutionPtr& execution,
                                      const ast::CreateTable& create);
arrow::Status RunCreateView(Engine& engine, const ExecutionPtr& execution,
                            const ast::CreateView& create);
arrow::Status RunDrop(Engine& engine, const Execution& execution, const ast::Drop& drop);
arrow::Status RunAddIndex(Engine& engine, Execution& execution, const ast::AddIndex& add);
arrow::Status RunDropIndex(Engine& engine, Execution& execution, const ast::DropIndex& drop);

/// Creates a table under `name`, if `if_exists` allows it. `make` runs under the name's write lock.
arrow::Status CreateTable(Engine& engine, const ExecutionPtr& execution, const TableName& name,
                          ast::IfExists if_exists,
                          const std::function<arrow::Result<WritableTablePtr>()>& make);

/// Adds a table or view that the caller has already made.
arrow::Status CreateEntry(Engine& engine, const CatalogEntry& entry,
                          ast::IfExists if_exists = ast::IfExists::kFail);

}  // namespace hayfork
