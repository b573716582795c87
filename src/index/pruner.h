// The one place where indexes meet AND, OR and NOT.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "index/index.h"

namespace hayfork {

/// What one index on a filtered field did for a scan.
struct IndexUse {
  std::string name;
  /// The rows that its answers let through, over all of its probes; nothing if it went unused.
  std::optional<int64_t> rows_kept;
  /// Why it went unused. Static text.
  std::string_view reason;
};

struct Pruning {
  /// Holds every row on which the predicate is true, and perhaps dead rows.
  RowSet rows;
  std::vector<IndexUse> uses;
};

/// Narrows rows 0 to `row_count` down to those that `indexes` cannot rule out.
arrow::Result<Pruning> Prune(const Predicate& predicate, std::span<const TableIndex> indexes,
                             int64_t row_count, const ProbeLimits& limits);

}  // namespace hayfork
