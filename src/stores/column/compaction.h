// Deciding what to rewrite in a column table.

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <arrow/result.h>

#include "stores/column/rewrite.h"

namespace hayfork {

/// Neighbours that are worth merging, or a portion that is a quarter dead. Only neighbours merge,
/// so rows keep their order. A merge at least doubles its largest portion, so a row is rewritten a
/// few times at most.
std::optional<PortionRun> ChoosePortions(const ColumnState& state);

/// Packs of the `index`th index that are worth merging, if there are `least` of them. Merging these
/// whenever there are any keeps the number of packs to the logarithm of the table's size.
std::vector<PackPtr> ChoosePacks(const ColumnLayout& layout, size_t index, size_t least);

/// One of which a quarter is for portions that are gone, or none.
std::vector<PackPtr> ChooseWastefulPack(const ColumnLayout& layout, size_t index);

/// Merges what ChoosePacks gives, until it gives nothing.
arrow::Result<ColumnState> MergePacksInTiers(ColumnState state, size_t least,
                                             const WriteContext& context);

/// With an empty log, no dead row, no dropped column, full portions and one pack an index.
arrow::Result<ColumnState> CompactFully(const ColumnState& state, TableFiles& files,
                                        const WriteContext& context);

}  // namespace hayfork
