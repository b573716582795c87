#pragma once

#include <span>
#include <vector>

#include "core/index/fragment.h"

namespace hayfork {

/// Orders rows by some of their columns, ascending and with NULL last.
class RowOrder {
 public:
  explicit RowOrder(std::span<const int> columns) : columns_(columns) {}

  /// Returns a negative number if `a` comes first, a positive one if `b` does, and 0 for a tie.
  int Compare(RowRef a, RowRef b) const;

  /// Sorts stably: rows that tie keep their order.
  void Sort(std::vector<RowRef>* rows) const;

 private:
  std::span<const int> columns_;
};

}  // namespace hayfork
