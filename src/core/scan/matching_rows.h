// Applying a scan's filter to the rows that it has read, for callers that do not go through DuckDB.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/scan/table_scan.h"

namespace hayfork {

/// Returns the positions of the rows in `values` that may pass `filter`. The fragment holds
/// `columns` of the table, which must include the filter's.
std::vector<int32_t> MatchingRows(const RowMatcher& filter, const Fragment& values,
                                  std::span<const int> columns);

/// Appends to `out` the rows of one step that may pass the scan's filter, in the columns' stored
/// types. The scan's columns must include the filter's.
arrow::Status KeepMatching(const TableScan& scan, const ScannedRows& scanned,
                           arrow::RecordBatchVector* out);

/// Runs such a scan to its end on every core, and returns the matching rows in order. It fails with
/// StatusCode::CapacityError once they take more than `most_bytes`.
arrow::Result<arrow::RecordBatchVector> ReadMatching(TableScan& scan,
                                                     int64_t most_bytes = INT64_MAX);

}  // namespace hayfork
