// Compares and sorts the joined rows of a lookup.

#pragma once

#include <span>
#include <vector>

#include "core/index/fragment.h"
#include "duckdb/lookup/lookup_query.h"

namespace hayfork {

/// Compares two values that have keys of one type.
inline int CompareValues(const ColumnView& a, int64_t row_a, const ColumnView& b, int64_t row_b) {
  if (a.is_word() && b.is_word()) {
    const uint64_t word_a = a.Word(row_a);
    const uint64_t word_b = b.Word(row_b);
    return word_a < word_b ? -1 : static_cast<int>(word_a != word_b);
  }
  KeyBuffer buffer_a;
  KeyBuffer buffer_b;
  return a.KeyAt(row_a, buffer_a).compare(b.KeyAt(row_b, buffer_b));
}

/// Compares the values of two rows in a column. NULL is the greatest.
int CompareInColumn(RowRef a, RowRef b, int column);

/// Sorts joined rows of one width, and keeps its buffers from one call to the next.
class RowSorter {
 public:
  /// Keeps one of each set of rows that are equal in `columns`, and sorts the rows by them.
  void DropDuplicates(std::span<const LookupSortKey> columns, size_t width,
                      std::vector<RowRef>* rows);
  /// It may drop all but the first `most` rows. Equal rows keep their order.
  void Sort(std::span<const LookupSortKey> order, size_t width, size_t most,
            std::vector<RowRef>* rows);

 private:
  std::vector<uint32_t> positions_;
  std::vector<RowRef> unsorted_;
};

}  // namespace hayfork
