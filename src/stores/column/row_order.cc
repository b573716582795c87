#include "stores/column/row_order.h"

#include <algorithm>

namespace hayfork {

int CompareRowsBy(std::span<const int> columns, RowRef a, RowRef b) {
  for (const int column : columns) {
    const ColumnView& left = a.fragment->column(column);
    const ColumnView& right = b.fragment->column(column);
    const bool left_is_null = left.IsNull(a.offset);
    if (left_is_null != right.IsNull(b.offset)) return left_is_null ? 1 : -1;
    if (left_is_null) continue;
    KeyBuffer left_buffer;
    KeyBuffer right_buffer;
    const int order =
        left.KeyAt(a.offset, left_buffer).compare(right.KeyAt(b.offset, right_buffer));
    if (order != 0) return order;
  }
  return 0;
}

void SortRowsBy(std::span<const int> columns, std::vector<RowRef>* rows) {
  if (columns.empty()) return;
  // The first eight bytes of the first key decide most comparisons, without a cache miss.
  struct Keyed {
    uint64_t prefix = UINT64_MAX;
    RowRef row;
  };
  std::vector<Keyed> keyed(rows->size());
  for (size_t i = 0; i < keyed.size(); ++i) {
    const RowRef row = keyed[i].row = (*rows)[i];
    const ColumnView& first = row.fragment->column(columns.front());
    if (first.IsNull(row.offset)) continue;
    KeyBuffer buffer;
    char bytes[sizeof(uint64_t)] = {};
    first.KeyAt(row.offset, buffer).copy(bytes, sizeof(bytes));
    keyed[i].prefix = LoadWord(bytes);
  }
  std::ranges::stable_sort(keyed, [columns](const Keyed& a, const Keyed& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : CompareRowsBy(columns, a.row, b.row) < 0;
  });
  std::ranges::transform(keyed, rows->begin(), &Keyed::row);
}

}  // namespace hayfork
