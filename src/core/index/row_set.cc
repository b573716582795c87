#include "core/index/row_set.h"

#include <algorithm>

namespace hayfork {

RowSet RowSet::Of(std::vector<RowId> rows) {
  std::ranges::sort(rows);
  RowSet set;
  for (RowId row : rows) set.Add({row, row + 1});
  return set;
}

RowSet RowSet::Union(std::vector<RowRange> ranges) {
  std::ranges::sort(ranges, {}, &RowRange::begin);
  RowSet set;
  for (RowRange range : ranges) set.Add(range);
  return set;
}

void RowSet::Add(RowRange range) {
  if (range.size() <= 0) return;
  if (ranges_.empty() || ranges_.back().end < range.begin) {
    ranges_.push_back(range);
  } else {
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  }
}

RowSet RowSet::Intersect(const RowSet& other) const {
  RowSet both;
  auto a = ranges_.begin();
  auto b = other.ranges_.begin();
  while (a != ranges_.end() && b != other.ranges_.end()) {
    both.Add({std::max(a->begin, b->begin), std::min(a->end, b->end)});
    ++(a->end < b->end ? a : b);
  }
  return both;
}

int64_t RowSet::CountRows() const {
  int64_t count = 0;
  for (RowRange range : ranges_) count += range.size();
  return count;
}

void RowSet::AddShifted(const RowSet& rows, RowId shift) {
  for (const RowRange range : rows.ranges()) Add({range.begin + shift, range.end + shift});
}

RowSet RowSet::Shifted(RowId shift) const {
  RowSet shifted = *this;
  for (RowRange& range : shifted.ranges_) range = {range.begin + shift, range.end + shift};
  return shifted;
}

RowSet RowSet::At(std::span<const int32_t> positions) const {
  RowSet chosen;
  auto range = ranges_.begin();
  int64_t before_range = 0;
  for (const int32_t position : positions) {
    while (position >= before_range + range->size()) before_range += (range++)->size();
    const RowId row = range->begin + position - before_range;
    chosen.Add({row, row + 1});
  }
  return chosen;
}

RowSet RowTaker::Take(int64_t count) {
  RowSet taken;
  left_ -= count;
  while (count > 0) {
    const RowRange range = rows_.ranges()[next_range_];
    const RowId begin = std::max(range.begin, next_row_);
    next_row_ = std::min(range.end, begin + count);
    taken.Add({begin, next_row_});
    count -= next_row_ - begin;
    if (next_row_ == range.end) ++next_range_;
  }
  return taken;
}

}  // namespace hayfork
