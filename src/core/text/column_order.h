// Matches the columns of a file with those that COPY fills.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// Returns the position among `targets` of each of a file's `names`. If the file has all of the
/// targets' names, in any order and case, columns are matched by name. Otherwise they are matched
/// by position, and it is an error if a column with one target's name would go into another target.
arrow::Result<std::vector<size_t>> PlaceAmongTargets(std::span<const std::string> names,
                                                     std::span<const std::string> targets);

}  // namespace hayfork
