// DuckDB runs `column IN (SELECT ...)` as a join, and tells a scan nothing of the keys. So a
// subquery that can stand alone is run first, once, and its rows take its place:
//
//   (column IN (FROM keys) AND hayfork_keys(column, n))
//
// The function is true of every value. It is there for the scan, which reads it as "is one of those
// keys", as the conjunction allows.
//
// A long list of values gets the same call beside it, because DuckDB hands a scan each of a list's
// items in time that grows with the list.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/cursor.h"
#include "sql/execution.h"

namespace hayfork {

/// Starts a query, whose rows have stored types.
using QueryStarter = std::function<arrow::Result<std::unique_ptr<Cursor>>(const std::string&)>;

/// On any doubt or error a subquery stays as it is. Those within it are then tried, unless `sql` is
/// itself being tried, which would take exponential time.
arrow::Result<std::string> RunKeySubqueries(Execution& execution, std::string_view sql,
                                            const QueryStarter& start, bool is_subquery);

}  // namespace hayfork
