#pragma once

#include <string_view>

#include <arrow/status.h>

#include "engine/advice/advisor.h"
#include "sql/engine.h"

namespace hayfork {

/// Plans a query, and adds what it asks of tables of files. Whatever table the query names that
/// does not exist is taken to be `files`.
arrow::Status CollectConditions(Engine& engine, const FileSource& files, std::string_view sql,
                                QueryConditions* conditions);

}  // namespace hayfork
