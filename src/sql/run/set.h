#pragma once

#include <arrow/status.h>

#include "sql/engine.h"
#include "sql/parse/ast.h"
#include "sql/settings.h"

namespace hayfork {

/// Runs SET. Only a few of DuckDB's own settings may be changed. Others, such as its default
/// collation, would change what a comparison means without the lookup lane knowing.
arrow::Status RunSet(const ast::Set& set, Engine& engine, Settings* settings);

}  // namespace hayfork
