#include "index/dead_rows.h"

#include <bit>

namespace hayfork {

void DeadRows::Add(std::span<const RowId> rows) {
  for (RowId row : rows) {
    if (Contains(row)) continue;
    const auto index = static_cast<size_t>(row / kBlockRows);
    while (blocks_.size() <= index) blocks_.PushBack(nullptr);
    std::shared_ptr<Block>& block = blocks_.Edit(index);
    if (block.use_count() != 1) block = std::make_shared<Block>(block ? *block : Block{});
    (*block)[row % kBlockRows / 64] |= uint64_t{1} << (row % 64);
    ++count_;
  }
}

void DeadRows::AddLive(RowRange range, RowSet* live) const {
  RowId run = range.begin;
  for (RowId first = range.begin / 64 * 64; count_ > 0 && first < range.end; first += 64) {
    for (uint64_t word = WordAt(first); word != 0; word &= word - 1) {
      const RowId row = first + std::countr_zero(word);
      if (row < range.begin || row >= range.end) continue;
      live->Add({run, row});
      run = row + 1;
    }
  }
  live->Add({run, range.end});
}

}  // namespace hayfork
