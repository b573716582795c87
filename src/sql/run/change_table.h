// The steps that all statements which change a table have in common.

#pragma once

#include <functional>
#include <memory>

#include <arrow/result.h>

#include "core/base/error.h"
#include "sql/engine.h"

namespace hayfork {

using ExecutionPtr = std::shared_ptr<Execution>;
/// Makes a table's next version from its newest one.
using TableEdit =
    std::function<arrow::Result<WritableTablePtr>(const WritableTable&, const WriteContext&)>;

/// Puts the table's name before an error's message.
template <typename Outcome>
Outcome AtTable(const TableName& name, Outcome outcome) {
  if (outcome.ok()) return outcome;
  return At("table \"" + name.ToString() + "\"", std::move(outcome));
}

/// Returns the context for a write to the table `name`. `engine` and `name` must outlive it.
WriteContext ContextToWrite(Engine& engine, const Execution& execution, const TableName& name);

/// Takes the table's write lock, and commits the version that `change` makes of the newest one.
/// From then on, `execution` sees the tables as they were when it got the lock.
arrow::Status ChangeTable(Engine& engine, Execution& execution, const TableName& name,
                          const TableEdit& change);

/// Passes all of the cursor's rows to `take`. A table in memory gets them at once. Any other gets
/// chunks that fit the context's memory budget, each with the number of rows before it.
arrow::Status ReadInChunks(
    Cursor& cursor, const Table& table, const WriteContext& context,
    const std::function<arrow::Status(arrow::RecordBatchVector, int64_t rows_before)>& take);

}  // namespace hayfork
