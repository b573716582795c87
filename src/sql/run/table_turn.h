// What all statements that change a table have in common.

#pragma once

#include <functional>
#include <memory>

#include <arrow/result.h>

#include "core/base/error.h"
#include "sql/engine.h"

namespace hayfork {

using ExecutionPtr = std::shared_ptr<Execution>;

/// Puts the table's name before an error's message.
template <typename Outcome>
Outcome AtTable(const TableName& name, Outcome outcome) {
  if (outcome.ok()) return outcome;
  return At("table \"" + name.ToString() + "\"", std::move(outcome));
}

/// `engine` and `name` must outlive it.
WriteContext ContextToWrite(Engine& engine, const Execution& execution, const TableName& name);

/// Waits for the table's turn, and commits the version that `change` makes of the newest. The
/// execution then sees the tables as they are at that moment.
arrow::Status ChangeTable(
    Engine& engine, Execution& execution, const TableName& name,
    const std::function<arrow::Result<TablePtr>(const Table&, const WriteContext&)>& change);

/// Gives `take` all of the cursor's rows: at once for a table in memory, and otherwise in parts
/// that fit the context's budget, each with the number of rows before it.
arrow::Status ReadInParts(
    Cursor& cursor, const Table& table, const WriteContext& context,
    const std::function<arrow::Status(arrow::RecordBatchVector, int64_t rows_before)>& take);

}  // namespace hayfork
