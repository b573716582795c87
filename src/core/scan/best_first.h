#pragma once

#include <cstdint>
#include <vector>

#include <arrow/result.h>

#include "core/scan/first_rows.h"

namespace hayfork {

/// Hands out the selected rows a few fragments at a time, for an ORDER BY with a LIMIT. It starts
/// with the fragments whose bounds rank best, and stops when none of the rest can change the
/// result. One thread at a time may use it.
class BestFirst {
 public:
  /// `index` supplies the bounds of the sort key. If it is null, the rows come in the table's
  /// order. `wanted` must outlive the returned object.
  static arrow::Result<BestFirst> Make(RowSet rows, FirstRows& wanted, const Index* index,
                                       int64_t fragment_rows, const ReadContext* context);

  /// Returns the next rows, or none at the end. The steps start small and grow, so that a long
  /// search needs few of them.
  RowSet Next();

 private:
  struct Run {
    Rank best;
    RowRange rows;
  };

  /// Appends the selected rows of the next fragment.
  int64_t TakeFragment(std::vector<RowRange>* taken);

  RowSet rows_;
  FirstRows* wanted_ = nullptr;
  int64_t fragment_rows_ = 0;
  /// Sorted by rank, the best first. Each starts with a selected row.
  std::vector<Run> runs_;
  size_t next_ = 0;
  int64_t fragments_taken_ = 0;
  int64_t rows_taken_ = 0;
};

}  // namespace hayfork
