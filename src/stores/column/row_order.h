#pragma once

#include <span>
#include <vector>

#include "core/index/fragment.h"

namespace hayfork {

/// Orders rows by some of their columns, ascending and with NULL last.
class RowOrder {
 public:
  explicit RowOrder(std::span<const int> columns) : columns_(columns) {}

  /// Below 0 if `a` comes first, 0 if neither does.
  int Compare(RowRef a, RowRef b) const;

  /// Rows that tie keep their order.
  void Sort(std::vector<RowRef>* rows) const;

 private:
  std::span<const int> columns_;
};

}  // namespace hayfork
