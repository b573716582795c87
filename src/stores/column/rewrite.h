// Writes new portions, from new rows or from other portions. Nothing here commits.

#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <arrow/result.h>

#include "stores/column/column_state.h"

namespace hayfork {

/// A range of neighbouring portions, by their positions in the layout.
struct PortionRun {
  size_t begin = 0;
  size_t end = 0;
};

/// The portions and packs that will replace a PortionRun.
struct NewPortions {
  std::vector<PortionPtr> portions;
  /// For each index of the table, one pack that covers just these portions. It is empty if there
  /// are no portions.
  std::vector<PackPtr> packs;
};

/// Moves the live rows of the log, and then `added`, into new portions and indexes them. Returns
/// the resulting state. `added` must have the table's stored types.
arrow::Result<ColumnState> FlushLog(const ColumnState& state, const FragmentList& added,
                                    TableFiles& files, const WriteContext& context);

/// Rewrites the live rows of some portions as full portions. The rows keep their order, unless the
/// table has an ORDER_BY. It holds about one portion in memory. If `origins` is not null, it
/// receives the old number of each new row.
arrow::Result<NewPortions> RewritePortions(const ColumnState& state, PortionRun run,
                                           const WriteContext& context,
                                           std::vector<RowId>* origins);

/// Returns `state` with `replacement` in place of the portions `run`. `dead` lists the rows of the
/// replacement that are deleted, counted from its first row.
ColumnState ReplacePortions(const ColumnState& state, PortionRun run,
                            const NewPortions& replacement, std::span<const RowId> dead);

/// Returns `state` with `pack` in place of the packs `replaced` of the index at position `index`.
ColumnState ReplacePacks(const ColumnState& state, size_t index, std::span<const PackPtr> replaced,
                         PackPtr pack);

/// Calls `work` for each index of `layout`. A merge, or the last stage of a build, keeps only one
/// core busy. If there are many `rows`, it therefore works on two indexes at a time, and divides
/// the memory between them.
arrow::Status ForEachIndex(const ColumnLayout& layout, int64_t rows, const WriteContext& context,
                           const std::function<arrow::Status(size_t, const WriteContext&)>& work);

}  // namespace hayfork
