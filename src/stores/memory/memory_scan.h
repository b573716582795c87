// Implements NumberedRows::Split and NumberedRows::Scan for rows in memory.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"
#include "stores/memory/memory_rows.h"

namespace hayfork {

std::vector<RowSet> SplitRows(const FragmentList& fragments, const RowSet& rows);

/// Returns a reader that gives long ranges of live rows as slices of their fragments, and copies
/// the scattered rows between them into new batches.
std::unique_ptr<PartReader> ScanRows(const MemoryRows& source, const arrow::Schema& schema,
                                     const RowSet& part, std::span<const int> columns);

}  // namespace hayfork
