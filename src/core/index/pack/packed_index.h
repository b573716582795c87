#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/index.h"
#include "core/index/pack/format/pack.h"

namespace hayfork::packs {

/// Maps the rows of one section to the rows of the table that it covers.
struct PackShare {
  /// A range of the pack's rows, and the number that the first of them has in the table.
  struct Run {
    RowRange rows;
    RowId table_row = 0;
  };

  Pack pack;
  /// Points into `pack`.
  const SectionEntry* section = nullptr;
  std::shared_ptr<const PackLayout> layout;
  PackFragments fragments;
  /// Ordered by their rows in the pack.
  std::vector<Run> runs;
  int64_t rows = 0;

  void Add(RowRange pack_rows, RowId table_row);
};

/// Returns an index that answers from the sections in `shares`. Every answer includes the
/// `uncovered` rows, and those of any section that turns out to be damaged.
std::shared_ptr<const Index> MakePackedIndex(IndexDefinition definition,
                                             std::vector<PackShare> shares, RowSet uncovered);

}  // namespace hayfork::packs
