// The lane's count, sum, min and max, over all the rows that it found.

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/table/table.h"
#include "sql/lane/lookup_plan.h"

namespace hayfork {

/// The type that DuckDB gives it, from the column's result type. Null to leave it to DuckDB.
std::shared_ptr<arrow::DataType> AggregateType(LookupShape::Function function,
                                               const std::shared_ptr<arrow::DataType>& column);

/// Replaces the rows by one, which has the plan's aggregates.
arrow::Status Aggregate(const LookupPlan& plan, FetchedRows* found);

}  // namespace hayfork
