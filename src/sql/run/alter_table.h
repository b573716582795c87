#pragma once

#include <arrow/status.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

/// Runs ALTER TABLE. It commits all of the statement's actions as one change of the definition.
arrow::Status RunAlterTable(Engine& engine, const ExecutionPtr& execution,
                            const ast::AlterTable& alter);

}  // namespace hayfork
