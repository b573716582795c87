// Runs the statements that compact, check and mend a table of the database.

#pragma once

#include <arrow/status.h>

#include "sql/engine.h"

namespace hayfork {

arrow::Status CompactTable(Engine& engine, Execution& execution, const TableName& name);
arrow::Status RebuildTableIndexes(Engine& engine, Execution& execution, const TableName& name);
/// Fails with an error that lists the damage to rows or indexes, if it finds any.
arrow::Status VerifyTable(Engine& engine, const Execution& execution, const TableName& name);

}  // namespace hayfork
