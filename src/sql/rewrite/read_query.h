// Has DuckDB parse a query. All of a statement's SQL reaches DuckDB through ReadQuery, so that is
// where a guest's is checked.
//
// Hayfork's queries have a few forms that DuckDB's grammar lacks: a list of paths as a table, SHOW
// in brackets, `schema.table.*`, DESCRIBE of a call, and the options of Hayfork's readers. Each is
// first replaced by something that DuckDB can parse, and whose position leads back to the tokens.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "catalog/table_name.h"
#include "duckdb/duck_database.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

struct ReadQueryOptions {
  /// Use the guests' DuckDB, and refuse what a guest may not read or call.
  bool guest = false;
  /// Skip that check, since Hayfork wrote all of the text, to read a served dataset's files.
  bool is_trusted = false;
  /// Keep the text out of errors.
  bool generated = false;
  /// Give every table a position, and list those in a reader's arguments too. The result is not fit
  /// to be run.
  bool locates_tables = false;
};

/// A query's tokens, and the tree that DuckDB made of them.
struct SqlQuery {
  /// Returns the position in `text` of the table's name or list of paths, or of the SHOW that it
  /// stands for. Returns -1 if DuckDB has not recorded it.
  int TokenOf(const TableUse& table) const;

  /// Owns the characters of `text`.
  std::unique_ptr<const std::string> sql;
  /// Its recorded edits give the text that DuckDB parsed.
  QueryText text;
  ParsedQuery parsed;
  /// Whether DuckDB's errors would quote something that the user did not write.
  bool is_rewritten = false;
  /// Whether DuckDB reads a pipe itself, so that the query cannot be run twice.
  bool reads_pipe = false;
};

arrow::Result<SqlQuery> ReadQuery(DuckDatabase& duck, std::string_view sql,
                                  ReadQueryOptions options);

/// Whether Hayfork, and not DuckDB, answers for a table function of this name.
bool IsOwnReader(std::string_view function);

/// Returns the last two parts of a table's name.
TableName NameOf(const TableUse& table);

/// Returns the tables that a query names, without functions and common table expressions.
arrow::Result<std::vector<TableName>> TablesNamedBy(DuckDatabase& duck, std::string_view sql);

}  // namespace hayfork
