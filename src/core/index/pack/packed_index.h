#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/index.h"
#include "core/index/pack/format/pack.h"

namespace hayfork::packs {

/// The part of a table for which one section answers.
struct PackShare {
  /// Rows of the pack, and the table's number for the first of them.
  struct Run {
    RowRange rows;
    RowId table_row = 0;
  };

  Pack pack;
  /// One of that pack's.
  const SectionEntry* section = nullptr;
  std::shared_ptr<const PackLayout> layout;
  PackFragments fragments;
  /// Ascending in the pack.
  std::vector<Run> runs;
  int64_t rows = 0;

  void Add(RowRange pack_rows, RowId table_row);
};

/// An index over a table whose rows are those of `shares`, and `uncovered`.
std::shared_ptr<const Index> MakePackedIndex(IndexDefinition definition,
                                             std::vector<PackShare> shares, RowSet uncovered);

/// The rows that may hold one of some keys, given as KeyFinder::FindRows takes them. `index` is
/// from MakePackedIndex, and its kind `finds_rows`.
arrow::Result<RowSet> ProbePackedKeys(const Index& index, std::span<const std::string_view> parts,
                                      const ReadContext& context);

}  // namespace hayfork::packs
