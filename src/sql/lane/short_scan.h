// The lookup lane's short scan, for a query that no index answers by key, but for which other
// indexes leave few rows.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/scan/table_scan.h"
#include "sql/lane/lookup_cursor.h"

namespace hayfork {

/// Fills `rows` with the rows that may pass the tests, whose operands are `keys`. Returns false if
/// those rows are too many or too large.
arrow::Result<bool> FindByShortScan(const LookupShape& shape,
                                    std::span<const std::vector<Key>> keys,
                                    const ScanSettings& settings, LookupRows* rows);

}  // namespace hayfork
