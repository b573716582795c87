// Makes names with a schema work. DuckDB binds the result of a replacement scan as a plain
// subquery, which has no schema and sees the names of the query around it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Returns a view's query with a schema before each table's name, so that no common table of an
/// outer query can take that table's place. The schema is the view's own `schema` if that has the
/// table, and otherwise the default one. Adds the tables that the query reads to `inputs`.
std::string QualifyTables(const CatalogSnapshot& catalog, const std::string& schema,
                          std::string_view query, std::vector<ViewInput>* inputs);

/// Whether a table that the view reads has gone, or has other columns than it had.
bool InputsChanged(const CatalogSnapshot& catalog, const CatalogEntry& view);

/// Turns `schema.table.column` into `table.column`. Where something else has the table's name too,
/// the table gets an alias.
void ShortenColumnNames(QueryText& text);

}  // namespace hayfork
