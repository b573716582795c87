// Orders rows by some of their columns, ascending and with NULL last.

#pragma once

#include <span>
#include <vector>

#include "core/index/fragment.h"

namespace hayfork {

/// Returns a negative number if `a` comes first, a positive one if `b` does, and 0 for a tie.
int CompareRowsBy(std::span<const int> columns, RowRef a, RowRef b);

/// Sorts stably: rows that tie keep their order.
void SortRowsBy(std::span<const int> columns, std::vector<RowRef>* rows);

}  // namespace hayfork
