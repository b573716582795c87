// The indexes of a column table. Each consists of packs over the portions, and an index in memory
// over the rows in the log.

#pragma once

#include <cstddef>
#include <memory>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// Returns the table's index at position `index`, which covers both the portions and the log.
std::shared_ptr<const Index> MakeColumnIndex(const ColumnState& state, size_t index);

/// Fails if two live rows of the portions have the same key in the index at position `index`. It
/// holds only a batch of rows in memory at a time.
arrow::Status CheckUnique(const ColumnState& state, size_t index, const WriteContext& context);

}  // namespace hayfork
