// A column table's indexes, each of which is packs over the portions and an index in memory over
// the log.

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// The table's `index`th, over all of its rows.
std::shared_ptr<const Index> MakeColumnIndex(const ColumnState& state, size_t index);

/// Each pair of one of `rows`, by its place, and a live row of the table with the same key under
/// the `index`th index, which is unique. In order.
arrow::Result<std::vector<Collision>> FindConflicts(const ColumnState& state, size_t index,
                                                    std::span<const RowRef> rows,
                                                    const ReadContext& context);

/// No two live rows of the portions may share that key. Holds few rows in memory.
arrow::Status CheckUnique(const ColumnState& state, size_t index, const WriteContext& context);

}  // namespace hayfork
