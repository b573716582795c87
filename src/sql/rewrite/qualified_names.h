// DuckDB binds what a replacement scan gives it as a plain subquery: one that has no schema, and
// sees the names of the query around it. These make up for that.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace hayfork {

/// A view's query, with a schema before each name of a table: the view's own `schema` if that has
/// the table, or else the default one. No common table of another query can then take its place.
/// Adds what it reads to `inputs`.
std::string QualifyTables(const CatalogSnapshot& catalog, const std::string& schema,
                          std::string_view query, std::vector<ViewInput>* inputs);

/// Whether a table that the view reads has gone, or has other columns than it had.
bool InputsChanged(const CatalogSnapshot& catalog, const CatalogEntry& view);

/// Turns `schema.table.column` into `table.column`. Where something else has the table's name too,
/// the table gets an alias.
std::string ShortenColumnNames(std::string_view sql);

}  // namespace hayfork
