#pragma once

#include <memory>

#include <arrow/result.h>

#include "sql/cursor.h"
#include "sql/run/definitions.h"

namespace hayfork {

/// Runs EXPLAIN for a query that took the lookup lane.
arrow::Result<std::unique_ptr<Cursor>> ExplainLookup(const Cursor& lookup, bool analyze);

/// Runs EXPLAIN for any other query. It shows what the indexes do for each table, and then DuckDB's
/// plan.
arrow::Result<std::unique_ptr<Cursor>> ExplainQuery(Engine& engine, const ExecutionPtr& execution,
                                                    const ast::Explain& explain);

}  // namespace hayfork
