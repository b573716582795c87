// DuckDB runs `column IN (SELECT ...)` as a join, and tells a scan nothing of the keys. So a
// subquery that can stand alone is run first, once, and its rows take its place:
//
//   (column IN (FROM keys) AND hayfork_keys(column, n))
//
// The function returns true for every value. The scan reads it as "the column is one of those
// keys", which is safe because of the AND.
//
// A long list of values gets the same call beside it, because DuckDB hands a scan each of a list's
// items in time that grows with the list.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include <arrow/result.h>

#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Starts a query, whose rows have stored types.
using QueryStarter = std::function<arrow::Result<std::unique_ptr<Cursor>>(const std::string&)>;

/// Runs the subqueries of keys in `text`, and rewrites it to use their rows. On any doubt or error,
/// a subquery stays as it is, and those inside it are tried instead. With `is_subquery` they are
/// not, since that would take exponential time.
arrow::Status RunKeySubqueries(Execution& execution, QueryText& text, const QueryStarter& start,
                               bool is_subquery);

}  // namespace hayfork
