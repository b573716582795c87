// Turns the rows that a statement supplies into a Change, for any store.

#pragma once

#include <span>
#include <vector>

#include <arrow/result.h>

#include "core/table/table.h"
#include "stores/load_options.h"

namespace hayfork {

/// Each of `rows` takes the place of the table's row with its key under the unique `index`, if
/// there is one, and inherits that row's values in `kept_columns`. Of rows that share a key, the
/// last counts.
arrow::Result<Change> PlanUpsert(const Table& table, const TableIndex& index,
                                 const arrow::RecordBatchVector& rows,
                                 std::span<const int> kept_columns,
                                 const ReadContext* context = nullptr);

/// Leaves out each of `rows` that, taken in order, would break one of the unique `indexes`.
arrow::Result<Change> PlanInsertOrIgnore(const Table& table, std::span<const TableIndex> indexes,
                                         const arrow::RecordBatchVector& rows,
                                         const ReadContext* context = nullptr);

/// PlanUpsert or PlanInsertOrIgnore, as the rule says.
arrow::Result<Change> PlanByRule(const Table& table, const ConflictRule& rule,
                                 const arrow::RecordBatchVector& rows);

/// `rows` has new values for `columns`, then the number of the row to change as an int64. Of rows
/// that share a number, the first counts.
arrow::Result<Change> PlanUpdate(const Table& table, const arrow::RecordBatchVector& rows,
                                 std::span<const int> columns, const ReadContext* context);

/// `rows` has one column, of row numbers, which may repeat.
Change PlanDelete(const arrow::RecordBatchVector& rows);

}  // namespace hayfork
