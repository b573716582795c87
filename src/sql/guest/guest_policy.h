// What SQL from a server's client may do. docs/server.md states the rules.
//
// There are three independent defences: the checks here; a SourceResolver that knows no paths; and
// a DuckDB of the guests' own, whose access to files is off and whose settings are locked.

#pragma once

#include <set>
#include <string>

#include <arrow/status.h>

#include "duckdb/guest_limits.h"
#include "duckdb/syntax/parsed_query.h"
#include "sql/parse/ast.h"

namespace hayfork {

/// Returns the error for a statement that is valid but not allowed.
arrow::Status Forbidden(std::string message);
bool IsForbidden(const arrow::Status& status);
arrow::Status NoFilesForGuests();

/// Fails unless every table function in the query is one of a few that are listed, and none of its
/// other functions and tables is `closed`.
arrow::Status CheckGuestQuery(const ParsedQuery& query, const ClosedNames& closed);

/// Whether the statement is known to change nothing.
bool OnlyReads(const ast::Statement& statement);

/// Fails for every statement that is not known to stay within the served tables. `fixed` holds the
/// TableName::Key of the tables and views whose definitions belong to the server.
arrow::Status CheckGuestStatement(const ast::Statement& statement, bool may_write,
                                  const std::set<std::string>& fixed);

}  // namespace hayfork
