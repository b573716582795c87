// Cutting a read of a table of files into parts for processes on other machines.

#pragma once

#include <string>
#include <vector>

#include "core/snapshot/folder/folder_table.h"

namespace hayfork {

/// One worker's part of a scan.
struct ScanShare {
  std::string slice;
  /// As the slice's table numbers them.
  RowSet rows;
};

/// Cuts `rows` between row groups, into shares of about equal bytes: one for each worker, or more
/// if they would be large. `table` must be listed in full.
std::vector<ScanShare> ShareScan(const FolderTable& table, const RowSet& rows, int workers);

/// For the same table, with the same numbers for its rows.
std::string SliceOfAll(const FolderTable& table);

}  // namespace hayfork
