#pragma once

#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace hayfork {

/// Returns the schema's column names, with `_1`, `_2` and so on appended to those that repeat.
std::vector<std::string> DistinctNames(const arrow::Schema& schema);

}  // namespace hayfork
