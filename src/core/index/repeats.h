#pragma once

#include <vector>

#include <arrow/result.h>

#include "core/index/fragment.h"
#include "core/index/index.h"

namespace hayfork {

/// A row that has the same key as an earlier row.
struct Repeat {
  RowId row = 0;
  /// The nearest earlier row with that key.
  RowId earlier = 0;
};

/// Returns, in row order, each row whose key in `columns` an earlier row has too. A key with a NULL
/// never counts as a repeat.
arrow::Result<std::vector<Repeat>> FindRepeats(const FragmentList& fragments,
                                               const std::vector<int>& columns);
/// Does the same for the key of a unique index. `fragments` has all of the table's columns.
arrow::Result<std::vector<Repeat>> FindRepeats(const FragmentList& fragments,
                                               const IndexDefinition& index);

}  // namespace hayfork
