#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

/// DuckDB asks for a table by its name alone. This gives a name, within `execution`, to the tables
/// of files that need more: a list of paths, a call of read_parquet, and a path in a SELECT that
/// asks for `filename`, which `*` then leaves out.
arrow::Result<std::string> NameFileTables(Execution& execution, std::string_view sql);

}  // namespace hayfork
