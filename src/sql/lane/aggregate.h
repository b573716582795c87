// Computes count, sum, min, max and EXISTS over all the rows that the lookup lane has found.

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/lane/lookup_cursor.h"

namespace hayfork {

/// Returns the type that DuckDB gives an aggregate of a column with this result type. Returns null
/// if the aggregate should be left to DuckDB.
std::shared_ptr<arrow::DataType> AggregateType(LookupOutput::Kind function,
                                               const std::shared_ptr<arrow::DataType>& column);

/// Replaces the rows in `found` by a single row that holds the plan's aggregates.
arrow::Status Aggregate(LookupRows* found);

}  // namespace hayfork
