// Reads the plainest spelling of a lookup without DuckDB:
//
//   SELECT * | column [AS name], ... | aggregate [AS name], ...  FROM table | 'path'
//   WHERE column comparison value | column IN (value, ...) | column BETWEEN value AND value
//       | column LIKE value  [AND ...]  [LIMIT n]
//
// DuckDB's binder could read this too (bound_lookup.h). But starting DuckDB takes over 20 ms, which
// is several times as long as a whole `hayfork sql` process needs for one lookup.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table_name.h"
#include "core/table/definition.h"
#include "duckdb/lookup/lookup_query.h"

namespace hayfork {

struct PlainLookup {
  TableName table;
  /// Its columns are positions in `columns`. It has no outputs for `*`.
  LookupQuery query;
  std::vector<std::string> columns;

  /// Returns the query with the table's numbers for its columns, or nothing if it lacks one.
  std::optional<LookupQuery> For(const TableDefinition& definition) const;
};

/// Parses a LookupText::shape. Returns nothing for any other query, and whenever it is in doubt.
std::optional<PlainLookup> ParsePlainLookup(std::string_view shape);

}  // namespace hayfork
