#include "sql/lane/row_sorter.h"

#include <algorithm>
#include <numeric>

namespace hayfork {

int CompareInColumn(RowRef a, RowRef b, int column) {
  const ColumnView& view_a = a.fragment->column(column);
  const ColumnView& view_b = b.fragment->column(column);
  const int null_a = view_a.IsNull(a.offset) ? 1 : 0;
  const int null_b = view_b.IsNull(b.offset) ? 1 : 0;
  return null_a + null_b > 0 ? null_a - null_b : CompareValues(view_a, a.offset, view_b, b.offset);
}

void RowSorter::DropDuplicates(std::span<const LookupSortKey> columns, size_t width,
                               std::vector<RowRef>* rows) {
  Sort(columns, width, SIZE_MAX, rows);
  size_t kept = 0;
  for (size_t at = 0; at < rows->size(); at += width) {
    const auto repeats = [&](const LookupSortKey& key) {
      const auto& [table, field] = key.field;
      return CompareInColumn((*rows)[at + table], (*rows)[kept - width + table], field.column) == 0;
    };
    if (kept > 0 && std::ranges::all_of(columns, repeats)) continue;
    for (size_t i = 0; i < width; ++i) (*rows)[kept++] = (*rows)[at + i];
  }
  rows->resize(kept);
}

void RowSorter::Sort(std::span<const LookupSortKey> order, size_t width, size_t most,
                     std::vector<RowRef>* rows) {
  positions_.resize(rows->size() / width);
  std::iota(positions_.begin(), positions_.end(), 0);
  for (const uint32_t position : positions_) {
    const RowRef row = (*rows)[position * width + order[0].field.table];
    row.fragment->column(order[0].field.field.column).Prefetch(row.offset);
  }
  const auto less = [&](uint32_t i, uint32_t j) {
    for (const auto& [field, descending, nulls_first] : order) {
      const RowRef a = (*rows)[i * width + field.table];
      const RowRef b = (*rows)[j * width + field.table];
      const int sign = CompareInColumn(a, b, field.field.column);
      if (sign == 0) continue;
      const RowRef greater = sign > 0 ? a : b;
      const bool is_null = greater.fragment->column(field.field.column).IsNull(greater.offset);
      return (sign > 0) == (is_null ? nulls_first : descending);
    }
    return i < j;
  };
  if (std::ranges::is_sorted(positions_, less)) return;
  std::ranges::sort(positions_, less);
  positions_.resize(std::min(most, positions_.size()));
  unsorted_ = *rows;
  rows->resize(positions_.size() * width);
  for (size_t i = 0; i < positions_.size(); ++i) {
    std::copy_n(&unsorted_[positions_[i] * width], width, &(*rows)[i * width]);
  }
}

}  // namespace hayfork
