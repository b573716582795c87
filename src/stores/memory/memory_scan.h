// Implements the Split, Scan and Fetch of NumberedRows for rows in memory.

#pragma once

#include <span>
#include <vector>

#include "core/index/dead_rows.h"
#include "core/table/table.h"

namespace hayfork {

/// Fragments whose rows have the table's numbers from `first_row` on, and the table's deleted rows.
struct RowsInMemory {
  const FragmentList& fragments;
  const DeadRows& dead;
  RowId first_row = 0;
};

std::vector<RowSet> SplitRows(RowsInMemory source, const RowSet& rows);

/// Returns a reader that gives long ranges of live rows as slices of their fragments, and copies
/// the scattered rows between them into new batches.
std::unique_ptr<PartReader> ScanRows(RowsInMemory source, const arrow::Schema& schema,
                                     const RowSet& part, std::span<const int> columns);

/// Adds `rows` to `fetched`. Their fragments count on from those that `fetched` has decoded.
void FetchRows(RowsInMemory source, std::span<const RowId> rows, FetchedRows* fetched);

}  // namespace hayfork
