// Combines the answers of a table's indexes. This is the only code that interprets AND, OR and NOT
// for them.

#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/index/dead_rows.h"
#include "core/index/index.h"

namespace hayfork {

/// Records what one index on a filtered field did for a scan.
struct IndexUse {
  std::string name;
  /// How many rows the index let through, summed over its probes. It is absent if the index was not
  /// used.
  std::optional<int64_t> rows_kept;
  /// Why the index was not used, as static text.
  std::string_view reason;
};

struct Pruning {
  /// Includes every row on which the predicate is true. It may include deleted rows.
  RowSet rows;
  std::vector<IndexUse> uses;
};

/// Facts about a table that let the pruner spend less on its indexes.
struct PruneHints {
  /// Once an index that answers in rows has left at most this many, no other index is probed.
  int64_t few_rows = 0;
  /// The deleted rows, which do not count towards ProbeLimits::max_rows. May be null.
  const DeadRows* dead = nullptr;
};

/// Returns how many rows a probe may visit in order to find `max_rows` live ones. An index keeps
/// its entries for deleted rows, and skipping them is cheap but not free.
inline int64_t WithRoomForDead(int64_t max_rows, const DeadRows* dead) {
  if (dead == nullptr || max_rows > std::numeric_limits<int64_t>::max() / 8) return max_rows;
  return max_rows + std::min(dead->count(), std::max<int64_t>(65536, 4 * max_rows));
}

/// Returns those of a table's `row_count` rows that `indexes` cannot rule out.
arrow::Result<Pruning> PruneRows(const Predicate& predicate, std::span<const TableIndex> indexes,
                                 int64_t row_count, const ProbeLimits& limits,
                                 const PruneHints& hints = {});

}  // namespace hayfork
