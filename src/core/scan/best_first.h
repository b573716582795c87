#pragma once

#include <cstdint>
#include <vector>

#include <arrow/result.h>

#include "core/scan/first_rows.h"

namespace hayfork {

/// Hands out a selection a few fragments at a time, those first whose bounds promise the most, for
/// as long as any of them can change the result. For one thread at a time.
class BestFirst {
 public:
  /// `index` has the bounds of the sort key; when null, rows come in the table's order. `wanted`
  /// must outlive the result.
  static arrow::Result<BestFirst> Make(RowSet rows, FirstRows& wanted, const Index* index,
                                       int64_t fragment_rows, const ReadContext* context);

  /// Empty at the end. Steps start small and grow, so that a long search has few of them.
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
  /// The best first. Each starts with a selected row.
  std::vector<Run> runs_;
  size_t next_ = 0;
  int64_t fragments_taken_ = 0;
  int64_t rows_taken_ = 0;
};

}  // namespace hayfork
