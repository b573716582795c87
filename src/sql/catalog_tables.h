// Presents the catalog as rows, for the SHOW statements and information_schema.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/execution.h"
#include "sql/parse/ast.h"

namespace hayfork {

using RowsResult = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;

/// Runs a SHOW, or the DESCRIBE of a table. Returns null for any other statement, and for a
/// DESCRIBE that DuckDB should answer.
RowsResult RunShow(Execution& execution, const ast::Statement& statement);

RowsResult InformationSchemaTables(const CatalogSnapshot& catalog);
RowsResult InformationSchemaColumns(const CatalogSnapshot& catalog);

/// Returns one row, with a named column for each count.
RowsResult CountsRow(const std::vector<std::pair<std::string, int64_t>>& counts);

/// Returns one column of text, with a row for each line.
RowsResult TextRows(const std::string& column, std::span<const std::string> lines);

}  // namespace hayfork
