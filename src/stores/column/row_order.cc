#include "stores/column/row_order.h"

#include <algorithm>

namespace hayfork {

int RowOrder::Compare(RowRef a, RowRef b) const {
  for (const int column : columns_) {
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

void RowOrder::Sort(std::vector<RowRef>* rows) const {
  if (columns_.empty()) return;
  // The first eight bytes of the first key decide most comparisons, without a cache miss.
  struct Keyed {
    uint64_t prefix = UINT64_MAX;
    RowRef row;
  };
  std::vector<Keyed> keyed(rows->size());
  for (size_t i = 0; i < keyed.size(); ++i) {
    const RowRef row = keyed[i].row = (*rows)[i];
    const ColumnView& first = row.fragment->column(columns_.front());
    if (first.IsNull(row.offset)) continue;
    KeyBuffer buffer;
    char bytes[sizeof(uint64_t)] = {};
    first.KeyAt(row.offset, buffer).copy(bytes, sizeof(bytes));
    keyed[i].prefix = LoadWord(bytes);
  }
  std::ranges::stable_sort(keyed, [this](const Keyed& a, const Keyed& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : Compare(a.row, b.row) < 0;
  });
  std::ranges::transform(keyed, rows->begin(), &Keyed::row);
}

}  // namespace hayfork
