// Decides which portions and packs of a column table to rewrite.

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <arrow/result.h>

#include "stores/column/rewrite.h"

namespace hayfork {

/// Chooses neighbouring portions that are worth merging, or one in which a quarter of the rows are
/// dead. Only neighbours merge, so rows keep their order. A merge at least doubles its largest
/// portion, so a row is rewritten a few times at most.
std::optional<PortionRun> ChoosePortions(const ColumnState& state);

/// Chooses the packs of the `index`th index that merge_policy.h would merge first. It returns none
/// unless there are at least `least` of them, which must be 2 or more.
std::vector<PackPtr> ChoosePacks(const ColumnLayout& layout, size_t index, size_t least);

/// Chooses one pack of which a quarter describes portions that are gone, or returns none.
std::vector<PackPtr> ChooseWastefulPack(const ColumnLayout& layout, size_t index);

/// Merges the packs that ChoosePacks returns, until it returns none.
arrow::Result<ColumnState> MergePacksInTiers(ColumnState state, size_t least,
                                             const WriteContext& context);

/// Returns the table with an empty log, no dead rows, no dropped columns, full portions, and one
/// pack for each index.
arrow::Result<ColumnState> CompactFully(const ColumnState& state, TableFiles& files,
                                        const WriteContext& context);

}  // namespace hayfork
