// Finds out for EXPLAIN why a scan reads as many rows as it does, and what would make it read
// fewer.

#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

struct ScanReasons {
  /// What each index did, or will do once a join has given its keys.
  std::vector<IndexUse> uses;
  /// Says how an index lets the scan stop at the first rows, or is "".
  std::string order;
  /// Further lines: the scan's joins, why it reads many rows, and the statement that would help.
  std::vector<std::string> notes;
};

/// `has_run` says whether the scan has read its rows. If it reads many, this reads a sample of the
/// tested columns, unless the table is remote or max_scan_bytes is set.
arrow::Result<ScanReasons> FindScanReasons(Execution& execution, const StartedScan& started,
                                           bool has_run);

}  // namespace hayfork
