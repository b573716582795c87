// The lookup lane's short scan, for a query that no index answers by key, but for which other
// indexes leave few rows.

#pragma once

#include <arrow/result.h>

#include "core/scan/table_scan.h"
#include "sql/lane/lookup_cursor.h"
#include "sql/lane/row_filter.h"

namespace hayfork {

/// Fills `scanned` with the rows of the lookup's only table that may pass its tests. Returns false
/// if those rows are too many or too large.
arrow::Result<bool> FindByShortScan(const RowFilter& tests, const ScanSettings& settings,
                                    LookupRows* rows, FetchedRows* scanned);

}  // namespace hayfork
