#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/execution.h"
#include "sql/rewrite/read_query.h"

namespace hayfork {

/// Gives `table` a name within `execution` if it stands for files, and needs more than the name by
/// which DuckDB would ask for it. That holds for a list of paths, for a call of one of Hayfork's
/// readers, and for a path in a SELECT that asks for `filename`, which `*` then leaves out. A
/// reader's options are honoured or refused.
arrow::Status NameFileTable(Execution& execution, SqlQuery& query, const TableUse& table);

/// Returns the name that DuckDB gives a file's table.
std::string FileTableName(std::string_view path);

}  // namespace hayfork
