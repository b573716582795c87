#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"

namespace hayfork {

/// DuckDB asks for a table by its name alone. This gives a name, within `execution`, to the tables
/// of files that need more: a list of paths, a call of read_parquet, and a path in a SELECT that
/// asks for `filename`, which `*` then leaves out. Text files become calls of DuckDB's readers that
/// leave nothing to guess. A reader's options are honoured or refused.
arrow::Result<std::string> NameFileTables(Execution& execution, std::string_view sql);

/// The name that DuckDB gives a file's table.
std::string FileTableName(std::string_view path);

}  // namespace hayfork
