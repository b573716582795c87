// Keeps a view's meaning. DuckDB binds a view as a plain subquery, which sees the names of the
// query around it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "duckdb/duck_database.h"
#include "sql/statement_context.h"

namespace hayfork {

/// Returns a view's query with a schema before each table's name, so that no common table of an
/// outer query can take that table's place. The schema is the view's own `schema` if that has the
/// table, and otherwise the default one. Adds the tables that the query reads to `inputs`.
arrow::Result<std::string> QualifyTables(DuckDatabase& duck, const StatementContext& statement,
                                         const std::string& schema, std::string_view sql,
                                         std::vector<ViewInput>* inputs);

/// Whether a table that the view reads has gone, or has other columns than it had.
bool InputsChanged(const CatalogSnapshot& catalog, const CatalogEntry& view);

}  // namespace hayfork
