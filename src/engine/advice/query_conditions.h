#pragma once

#include <string_view>

#include <arrow/status.h>

#include "engine/advice/advisor.h"
#include "sql/engine.h"

namespace hayfork {

/// Plans a query, and adds to `conditions` those that it puts on tables of files. Any table that
/// the query names and that does not exist is taken to be `files`.
arrow::Status CollectConditions(Engine& engine, const FileSource& files, std::string_view sql,
                                QueryConditions* conditions);

}  // namespace hayfork
