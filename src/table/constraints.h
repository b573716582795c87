// NOT NULL and unique keys, for any store.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "table/table.h"

namespace hayfork {

/// A new row, by its number among the new rows, and the table's live row with the same key.
struct Collision {
  RowId added = 0;
  RowId held = 0;
};

/// The collisions of `added` with the table under one of its unique indexes, in order.
arrow::Result<std::vector<Collision>> FindCollisions(const Table& table, const TableIndex& index,
                                                     const FragmentList& added);

/// The errors of these name the values, and the row by its place in `added`, from 1.

arrow::Status CheckNotNull(const TableDefinition& table, const FragmentList& added);

/// No two rows of `added` may share the index's key.
arrow::Status CheckNoRepeats(const IndexDefinition& index, const FragmentList& added);

/// No row of `added` may have the key of a live row, unless that row is among `erased` (ascending).
arrow::Status CheckNoCollisions(const Table& table, const TableIndex& index,
                                const FragmentList& added, std::span<const RowId> erased);

}  // namespace hayfork
