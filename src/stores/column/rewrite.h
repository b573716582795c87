// Making portions, of new rows or of other portions. Nothing here commits.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// Some neighbouring portions, by their places.
struct PortionRun {
  size_t begin = 0;
  size_t end = 0;
};

/// What shall take the place of a run of portions.
struct NewPortions {
  std::vector<PortionPtr> portions;
  /// For each of the table's indexes, a pack of just those portions. None if there are none.
  std::vector<PackPtr> packs;
};

/// `state` with the live rows of its log, and then `added`, moved into new portions, with their
/// indexes. `added` is of the table's stored types.
arrow::Result<ColumnState> FlushLog(const ColumnState& state, const FragmentList& added,
                                    TableFiles& files, const WriteContext& context);

/// The run's live rows in full portions, in their order or the table's. Holds about one portion in
/// memory. If `origins` is not null, it gets each new row's old number.
arrow::Result<NewPortions> RewritePortions(const ColumnState& state, PortionRun run,
                                           const WriteContext& context,
                                           std::vector<RowId>* origins);

/// `state` with `replacement` for `run`. `dead` are its dead rows, counted from its first.
ColumnState ReplacePortions(const ColumnState& state, PortionRun run,
                            const NewPortions& replacement, std::span<const RowId> dead);

/// `state` with `pack` for the `index`th index's `replaced`.
ColumnState ReplacePacks(const ColumnState& state, size_t index, std::span<const PackPtr> replaced,
                         PackPtr pack);

/// Calls `work` for each index of `layout`. A merge, and the end of a build, keep only one core
/// busy. So if they are over many `rows`, two indexes go at a time, and share the memory.
arrow::Status ForEachIndex(const ColumnLayout& layout, int64_t rows, const WriteContext& context,
                           const std::function<arrow::Status(size_t, const WriteContext&)>& work);

}  // namespace hayfork
