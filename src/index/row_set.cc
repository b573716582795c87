#include "index/row_set.h"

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

}  // namespace hayfork
