// Runs the statements that add, drop, update and verify the indexes of Parquet files.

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

/// Returns one row, which counts what was done.
RowsResult RunUpdateIndexes(Engine& engine, Execution& execution, const ast::UpdateIndexes& update);
/// Fails with an error that lists the problems, if it finds any.
arrow::Status RunVerifyIndexes(Engine& engine, Execution& execution,
                               const ast::VerifyIndexes& verify);

}  // namespace hayfork
