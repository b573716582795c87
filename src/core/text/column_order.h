// Matches the columns of a file with those that COPY fills.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// For each of a file's `names`, its place among `targets`. If the file has all of the targets'
/// names, in any order and case, they decide. Otherwise position decides, and it is an error if
/// that would put a column that bears one target's name into another target.
arrow::Result<std::vector<size_t>> PlaceAmongTargets(std::span<const std::string> names,
                                                     std::span<const std::string> targets);

}  // namespace hayfork
