#include "core/index/dead_rows.h"

#include <bit>

namespace hayfork {

void DeadRows::AddWord(RowId row, uint64_t word) {
  word &= ~WordAt(row);
  if (word == 0) return;
  const auto index = static_cast<size_t>(row / kBlockRows);
  while (blocks_.size() <= index) blocks_.PushBack(nullptr);
  std::shared_ptr<Block>& block = blocks_.Edit(index);
  if (block.use_count() != 1) block = std::make_shared<Block>(block ? *block : Block{});
  (*block)[row % kBlockRows / 64] |= word;
  count_ += std::popcount(word);
}

void DeadRows::Add(std::span<const RowId> rows) {
  for (RowId row : rows) AddWord(row, uint64_t{1} << (row % 64));
}

void DeadRows::AddMarks(RowId first, uint64_t marks) {
  AddWord(first, marks << (first % 64));
  if (first % 64 != 0) AddWord(first + 64, marks >> (64 - first % 64));
}

void DeadRows::AddFrom(const DeadRows& other, RowRange range, RowId first) {
  other.ForEachMarks(
      range, [&](RowId row, uint64_t marks) { AddMarks(first + row - range.begin, marks); });
}

int64_t DeadRows::CountIn(RowRange range) const {
  int64_t count = 0;
  ForEachMarks(range, [&](RowId, uint64_t marks) { count += std::popcount(marks); });
  return count;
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
