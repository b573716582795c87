// DuckDB tells a scan nothing of ORDER BY and LIMIT, so they are read from the text of a plain
// query of one table. Under ORDER BY, the query also gains a last sort key:
//
//   ORDER BY ts DESC, hayfork_top_n_observer(ts, n) LIMIT 100
//
// That key is the same for every row. It shows the scan each row that has passed the filter, so
// that the scan knows when to stop.

#pragma once

#include "duckdb/duck_database.h"
#include "sql/execution.h"
#include "sql/rewrite/query_text.h"

namespace hayfork {

/// Sets `limited` and `with_observer` in `query`, whose SQL is `text`, if its scan may stop early.
/// On any doubt it changes nothing.
void PushDownLimit(Execution& execution, const QueryText& text, DuckQuery* query);

}  // namespace hayfork
