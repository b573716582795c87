// The lane's way where no index leads to single rows, but filters or bounds leave few.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/scan/table_scan.h"
#include "sql/lane/lookup_cursor.h"

namespace hayfork {

/// Fills `rows` with those that may pass the tests, whose operands are `keys`. False if they
/// are too many or too large.
arrow::Result<bool> FindByShortScan(const LookupShape& shape,
                                    std::span<const std::vector<Key>> keys,
                                    const ScanSettings& settings, LookupRows* rows);

}  // namespace hayfork
