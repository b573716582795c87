#pragma once

#include <arrow/status.h>

#include "sql/parse/ast.h"
#include "sql/run/table_turn.h"

namespace hayfork {

/// COPY TO. One local file is replaced atomically, so a failure leaves the old one as it was.
arrow::Status RunExport(Engine& engine, const ExecutionPtr& execution, const ast::Export& copy);

}  // namespace hayfork
