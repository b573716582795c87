#pragma once

#include <arrow/status.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

/// Runs COPY TO. A single local file is replaced atomically, so a failure leaves the old one as it
/// was.
arrow::Status RunExport(Engine& engine, const ExecutionPtr& execution, const ast::Export& copy);

}  // namespace hayfork
