#include "core/scan/row_search.h"

#include <algorithm>
#include <iterator>

namespace hayfork {

bool HoldsRow(const RowSet& rows, RowId row) {
  const auto range = std::ranges::upper_bound(rows.ranges(), row, {}, &RowRange::end);
  return range != rows.ranges().end() && range->begin <= row;
}

RowSet UnionOf(const RowSet& a, const RowSet& b) {
  std::vector<RowRange> ranges;
  std::ranges::merge(a.ranges(), b.ranges(), std::back_inserter(ranges), {}, &RowRange::begin,
                     &RowRange::begin);
  RowSet both;
  for (const RowRange range : ranges) both.Add(range);
  return both;
}

RowSet DifferenceOf(const RowSet& a, const RowSet& b) {
  RowSet gaps;
  RowId next = 0;
  for (const RowRange range : b.ranges()) {
    gaps.Add({next, range.begin});
    next = range.end;
  }
  gaps.Add({next, INT64_MAX});
  return a.Intersect(gaps);
}

}  // namespace hayfork
