// Answers simple questions about the contents of a file's leaf columns, mostly from its footer.

#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>

#include <arrow/result.h>

#include "core/storage/file_system.h"

namespace hayfork {

enum class LeafTest : uint8_t {
  /// The leaf holds something other than NULL.
  kHasValue,
  /// The leaf holds a date or timestamp outside the years 1677 to 2262, which nanoseconds can
  /// count. Without statistics, only the first values of the first row groups are examined.
  kHasDistantMoment,
};

/// Returns those of `leaves` that pass `test`. It trusts the file's statistics, which some writers
/// get wrong. So the answer may guide the choice of a type, but must never decide about a row.
arrow::Result<std::set<int>> FindLeaves(const std::shared_ptr<InputFile>& file,
                                        std::span<const int> leaves, LeafTest test,
                                        IoCounters& counters);

}  // namespace hayfork
