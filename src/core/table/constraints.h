// NOT NULL and unique keys, for any store.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"

namespace hayfork {

/// The collisions of `added`, by its `columns`, with those of the rows that `finder` knows that
/// are live.
arrow::Result<std::vector<Collision>> FindCollisionsByKey(
    const KeyFinder& finder, const std::vector<int>& columns, const FragmentList& added,
    const std::function<bool(RowId)>& is_live);

/// The errors of these name the values, and the row by its place in `added`, from `rows_before`
/// + 1.

arrow::Status CheckNotNull(const TableDefinition& table, const FragmentList& added,
                           int64_t rows_before = 0);

/// No two rows of `added` may share the index's key.
arrow::Status CheckNoRepeats(const IndexDefinition& index, const FragmentList& added,
                             int64_t rows_before = 0);

/// No row of `added`, which `change` appends, may have the key of a live row that it does not
/// erase.
arrow::Status CheckNoCollisions(const Table& table, const TableIndex& index,
                                const FragmentList& added, const Change& change,
                                const ReadContext* context);

}  // namespace hayfork
