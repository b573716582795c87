#pragma once

#include <arrow/status.h>

#include "sql/engine.h"
#include "sql/parse/ast.h"
#include "sql/settings.h"

namespace hayfork {

/// Of DuckDB's own settings only a few are open. Others, such as its default collation, would
/// change what a comparison means behind the back of the lookup lane.
arrow::Status RunSet(const ast::Set& set, Engine& engine, Settings* settings);

}  // namespace hayfork
