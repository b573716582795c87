#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/index.h"
#include "core/index/pack/format/pack.h"

namespace hayfork::packs {

/// A section, and where its rows lie in the table that it covers.
struct PlacedSection {
  /// A range of the pack's rows, and the number that the first of them has in the table.
  struct Placement {
    RowRange rows;
    RowId table_row = 0;
  };

  Pack pack;
  /// Points into `pack`.
  const SectionEntry* section = nullptr;
  std::shared_ptr<const PackLayout> layout;
  PackFragments fragments;
  /// Ordered by their rows in the pack.
  std::vector<Placement> placements;
  int64_t rows = 0;

  void Add(RowRange pack_rows, RowId table_row);
};

/// Returns an index that answers from the sections in `sections`. Every answer includes the
/// `uncovered` rows, and those of any section that turns out to be damaged.
std::shared_ptr<const Index> MakePackedIndex(IndexDefinition definition,
                                             std::vector<PlacedSection> sections, RowSet uncovered);

}  // namespace hayfork::packs
