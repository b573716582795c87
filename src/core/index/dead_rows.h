#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "core/base/shared_vector.h"
#include "core/index/row_set.h"

namespace hayfork {

/// A deletion vector. Copies share storage, as SharedVector's do.
class DeadRows {
 public:
  int64_t count() const { return count_; }

  bool Contains(RowId row) const { return ((WordAt(row) >> (row % 64)) & 1) != 0; }

  /// Marks rows, in any order; one that is marked already is counted once.
  void Add(std::span<const RowId> rows);

  /// Adds the rows of `range` that are not marked to `live`.
  void AddLive(RowRange range, RowSet* live) const;

  /// The marks of the 64 rows from `first` on, the first in the lowest bit.
  uint64_t Marks(RowId first) const {
    const uint64_t low = WordAt(first) >> (first % 64);
    return first % 64 == 0 ? low : low | WordAt(first + 64) << (64 - first % 64);
  }
  /// Marks those of the 64 rows from `first` on whose bits are set.
  void AddMarks(RowId first, uint64_t marks);

  /// Marks the rows from `first` on as `other` has `range`.
  void AddFrom(const DeadRows& other, RowRange range, RowId first);
  int64_t CountIn(RowRange range) const;

  /// Calls `visit(first, marks)` for each 64 rows of `range` that have a mark.
  template <typename Visit>
  void ForEachMarks(RowRange range, Visit visit) const {
    const RowId end = std::min(range.end, static_cast<RowId>(blocks_.size()) * kBlockRows);
    for (RowId first = range.begin; first < end; first += 64) {
      uint64_t marks = Marks(first);
      if (end - first < 64) marks &= (uint64_t{1} << (end - first)) - 1;
      if (marks != 0) visit(first, marks);
    }
  }

 private:
  static constexpr int64_t kBlockRows = 4096;
  using Block = std::array<uint64_t, kBlockRows / 64>;

  uint64_t WordAt(RowId row) const {
    const auto block = static_cast<size_t>(row / kBlockRows);
    if (block >= blocks_.size() || !blocks_[block]) return 0;
    return (*blocks_[block])[row % kBlockRows / 64];
  }

  void AddWord(RowId row, uint64_t word);

  SharedVector<std::shared_ptr<Block>> blocks_;  // null where no row is marked
  int64_t count_ = 0;
};

}  // namespace hayfork
