#pragma once

#include <algorithm>

#include "core/index/pack/format/section.h"

namespace hayfork {

/// Returns how many keys or ranges a probe of a `sorted` index may seek before a scan is quicker.
inline int64_t MostSortedRanges(const ProbeLimits& limits, int64_t table_rows) {
  return limits.max_rows == INT64_MAX ? limits.max_rows : std::max<int64_t>(4096, table_rows / 32);
}

namespace packs {

/// The form of a `sorted` index in packs.
const SectionFormat& StoredSorted();

}  // namespace packs
}  // namespace hayfork
