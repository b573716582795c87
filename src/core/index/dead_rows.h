#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "core/base/shared_vector.h"
#include "core/index/row_set.h"

namespace hayfork {

/// A deletion vector, with a bit for each row of a table. Copies share their storage, in the way
/// that copies of a SharedVector do.
class DeadRows {
 public:
  int64_t count() const { return count_; }

  bool Contains(RowId row) const { return ((WordAt(row) >> (row % 64)) & 1) != 0; }

  /// Marks rows as deleted. They may come in any order, and a row that is already marked is not
  /// counted again.
  void Add(std::span<const RowId> rows);

  /// Adds to `live` the rows of `range` that are not deleted.
  void AddLive(RowRange range, RowSet* live) const;

  /// Returns the bits of the 64 rows that start at `first`, whose own bit is the lowest.
  uint64_t Marks(RowId first) const {
    const uint64_t low = WordAt(first) >> (first % 64);
    return first % 64 == 0 ? low : low | WordAt(first + 64) << (64 - first % 64);
  }
  /// Marks rows as deleted, from 64 bits in the form that Marks returns.
  void AddMarks(RowId first, uint64_t marks);

  /// Copies the marks that `other` has in `range` to the rows that start at `first`.
  void AddFrom(const DeadRows& other, RowRange range, RowId first);
  int64_t CountIn(RowRange range) const;

  /// Calls `visit(first, marks)` for each word of 64 rows in `range` that has a deleted row.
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
