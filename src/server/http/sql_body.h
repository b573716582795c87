#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "hayfork/value.h"

namespace hayfork {

/// Parses `{"sql": ..., "parameters": [...] or {...}}`. Named parameters, `:name` or `$name`, are
/// rewritten as numbered ones. A number that would have to be rounded is an error.
arrow::Status ParseSqlBody(std::string_view json, std::string* sql, std::vector<Value>* parameters);

}  // namespace hayfork
