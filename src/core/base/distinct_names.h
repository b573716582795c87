#pragma once

#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace hayfork {

/// The columns' names, with `_1`, `_2` and so on after those that repeat.
std::vector<std::string> DistinctNames(const arrow::Schema& schema);

}  // namespace hayfork
