// Divides a scan of a table of files into slices for processes on other machines.

#pragma once

#include <string>
#include <vector>

#include "core/snapshot/folder/folder_table.h"

namespace hayfork {

/// What one worker is to scan.
struct WorkerScan {
  /// An encoded TableSlice.
  std::string slice;
  /// The rows to read, numbered from the start of the slice.
  RowSet rows;
};

/// Cuts `rows` between row groups, into slices of about equal bytes: one for each worker, or more
/// if they would be large. `table` must be listed in full.
std::vector<WorkerScan> SplitAmongWorkers(const FolderTable& table, const RowSet& rows,
                                          int workers);

/// Encodes all of `table` as one slice, in which its rows keep their numbers.
std::string SliceOfAll(const FolderTable& table);

}  // namespace hayfork
