// What the rest of src/duckdb needs of this folder. The functions throw.

#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "duckdb/instance.h"
#include "duckdb/syntax/parsed_query.h"

namespace hayfork {

/// Fails unless `sql` is one statement of a kind that a ParsedQuery may hold.
arrow::Result<ParsedQuery> ParseOneQuery(duck::Connection& connection, const std::string& sql);

/// Returns the offset of the token at which DuckDB's grammar gives up, if it does.
std::optional<size_t> OffsetOfSyntaxError(duck::Connection& connection, const std::string& sql);

const duck::SqlStatement& StatementOf(const ParsedQuery& query);

/// Makes DuckDB ask the connection's host about each table that its own catalog lacks.
void RegisterReplacementScan(DuckConnection& connection, DuckInstance& instance);

}  // namespace hayfork
