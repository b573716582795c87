#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "base/shared_vector.h"
#include "index/row_set.h"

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

 private:
  static constexpr int64_t kBlockRows = 4096;
  using Block = std::array<uint64_t, kBlockRows / 64>;

  uint64_t WordAt(RowId row) const {
    const auto block = static_cast<size_t>(row / kBlockRows);
    if (block >= blocks_.size() || !blocks_[block]) return 0;
    return (*blocks_[block])[row % kBlockRows / 64];
  }

  SharedVector<std::shared_ptr<Block>> blocks_;  // null where no row is marked
  int64_t count_ = 0;
};

}  // namespace hayfork
