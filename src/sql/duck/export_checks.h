// What DuckDB changes without a word when it hands its rows to Arrow.

#pragma once

#include <arrow/status.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Fails on an exported column that holds an ENUM, a VARIANT or a GEOMETRY, at any depth.
arrow::Status CheckKeepsType(const arrow::Field& column);

/// Fails on an interval whose microseconds overflowed on becoming Arrow's nanoseconds.
arrow::Status CheckIntervals(const arrow::RecordBatch& batch);

}  // namespace hayfork
