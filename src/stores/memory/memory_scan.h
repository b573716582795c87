// Table::Split and Table::Scan over rows in memory.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"
#include "stores/memory/memory_rows.h"

namespace hayfork {

std::vector<RowSet> SplitRows(const FragmentList& fragments, const RowSet& rows);

/// Long runs of live rows are slices of their fragments; the rows between them are copied together.
std::unique_ptr<PartReader> ScanRows(const MemoryRows& source, const arrow::Schema& schema,
                                     const RowSet& part, std::span<const int> columns);

}  // namespace hayfork
