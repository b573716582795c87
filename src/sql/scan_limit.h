// Enforces the setting max_scan_bytes.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sql/execution.h"

namespace hayfork {

/// Returns a function for ScanOptions::admit. It adds the estimated size of each read to `spent`,
/// which the scans of a statement share. Once that exceeds `limit`, it fails with an error that
/// says which index would help. `bound` must outlive the function, `table` holds its files, and
/// `target` names it in that advice (SourceResolver::NameInSql).
RowAdmitter LimitScan(const BoundScan& bound, TablePtr table, std::string target,
                      std::vector<int> columns, int64_t limit,
                      std::shared_ptr<std::atomic<int64_t>> spent);

}  // namespace hayfork
