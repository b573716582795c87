#include "core/parquet/rewrite/dropped_rows.h"

#include <algorithm>

namespace hayfork {

void DroppedRows::Add(RowId row) {
  auto bit = blocks_[row / kBlockRows][row % kBlockRows];
  count_ += bit ? 0 : 1;
  bit = true;
}

void DroppedRows::Add(const DroppedRows& other) {
  for (const auto& [number, bits] : other.blocks_) {
    std::bitset<kBlockRows>& own = blocks_[number];
    count_ += static_cast<int64_t>((bits & ~own).count());
    own |= bits;
  }
}

RowRange DroppedRows::FirstKept(RowRange rows) const {
  RowId begin = rows.begin;
  for (auto block = blocks_.lower_bound(begin / kBlockRows);
       block != blocks_.end() && block->first * kBlockRows < rows.end; ++block) {
    const RowId first = block->first * kBlockRows;
    for (RowId row = std::max(first, begin); row < std::min(first + kBlockRows, rows.end); ++row) {
      if (!block->second[row - first]) continue;
      if (row > begin) return {begin, row};
      ++begin;
    }
  }
  return {begin, rows.end};
}

}  // namespace hayfork
