// The one place where indexes meet AND, OR and NOT.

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

/// What a table knows that helps to spend less on its indexes.
struct PruneHints {
  /// Once an index that finds single rows has left no more than these, no other is probed.
  int64_t few_rows = 0;
  /// They do not count towards the limit of an index that finds single rows. May be null.
  const DeadRows* dead = nullptr;
};

/// How many entries a probe may visit to find `max_rows` live ones, as an index keeps those of dead
/// rows. Passing over one costs little, but not nothing.
inline int64_t WithRoomForDead(int64_t max_rows, const DeadRows* dead) {
  if (dead == nullptr || max_rows > std::numeric_limits<int64_t>::max() / 8) return max_rows;
  return max_rows + std::min(dead->count(), std::max<int64_t>(65536, 4 * max_rows));
}

/// Narrows rows 0 to `row_count` down to those that `indexes` cannot rule out.
arrow::Result<Pruning> PruneRows(const Predicate& predicate, std::span<const TableIndex> indexes,
                                 int64_t row_count, const ProbeLimits& limits,
                                 const PruneHints& hints = {});

}  // namespace hayfork
