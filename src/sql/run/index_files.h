// Adds and drops the indexes of Parquet files, and updates those of any table.

#pragma once

#include <arrow/result.h>

#include "sql/catalog_tables.h"
#include "sql/engine.h"
#include "sql/parse/ast.h"

namespace hayfork {

arrow::Status AddFileIndexes(Engine& engine, Execution& execution, const FileSource& source,
                             const ast::AddIndex& add);
arrow::Status DropFileIndex(Engine& engine, Execution& execution, const FileSource& source,
                            const ast::DropIndex& drop);

/// Runs UPDATE INDEXES. For files it returns one row, which counts what was done, and otherwise
/// null.
RowsResult RunUpdateIndexes(Engine& engine, Execution& execution, const ast::UpdateIndexes& update);

}  // namespace hayfork
