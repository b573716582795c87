#include "core/scan/row_numbering.h"

#include <algorithm>

#include "core/index/pack/stored_index.h"

namespace hayfork {

bool RowNumbering::AddFile(std::span<const int64_t> group_rows) {
  const RowId first = row_count();
  for (size_t number = 0; number < group_rows.size(); ++number) {
    RowRange rows{row_count()};
    if (__builtin_add_overflow(rows.begin, group_rows[number], &rows.end)) return false;
    if (rows.size() > 0) groups_.push_back({file_rows_.size(), number, rows});
  }
  file_rows_.push_back({first, row_count()});
  return true;
}

int64_t RowNumbering::CountFragments(int64_t fragment_rows) const {
  int64_t count = 0;
  for (const Group& group : groups_) {
    count += hayfork::CountFragments(group.rows.size(), fragment_rows);
  }
  return count;
}

std::vector<GroupRows> RowNumbering::ByGroup(const RowSet& rows) const {
  std::vector<GroupRows> selected;
  RowRange bounds;
  for (RowRange range : rows.ranges()) {
    while (range.size() > 0) {
      if (range.begin >= bounds.end) {
        const auto group = std::ranges::upper_bound(
            groups_, range.begin, {}, [](const Group& each) { return each.rows.end; });
        selected.push_back({static_cast<size_t>(group - groups_.begin())});
        bounds = group->rows;
      }
      const RowId end = std::min(range.end, bounds.end);
      selected.back().rows.Add({range.begin - bounds.begin, end - bounds.begin});
      range.begin = end;
    }
  }
  return selected;
}

}  // namespace hayfork
