#pragma once

#include <vector>

#include <arrow/result.h>

#include "core/index/fragment.h"

namespace hayfork {

/// A row whose key an earlier row holds too.
struct Repeat {
  RowId row = 0;
  /// The nearest such earlier row.
  RowId earlier = 0;
};

/// Every repeat of the key that `columns` make, in order of row. A key with a NULL never repeats.
arrow::Result<std::vector<Repeat>> FindRepeats(const FragmentList& fragments,
                                               const std::vector<int>& columns);

}  // namespace hayfork
