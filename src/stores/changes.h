// Turns the rows that a statement supplies into a Change, for any store.

#pragma once

#include <span>

#include <arrow/result.h>

#include "stores/load_options.h"
#include "stores/writable_table.h"

namespace hayfork {

/// Plans an upsert. Each of `rows` replaces the table's row that has its key under the unique
/// `index`, if there is one, and inherits that row's values in `kept_columns`. If several of `rows`
/// have the same key, the last one wins.
arrow::Result<Change> PlanUpsert(TableWriter& writer, const TableIndex& index,
                                 const arrow::RecordBatchVector& rows,
                                 std::span<const int> kept_columns);

/// Plans to insert `rows` in order, leaving out each that would break one of the unique `indexes`.
arrow::Result<Change> PlanInsertOrIgnore(TableWriter& writer, std::span<const TableIndex> indexes,
                                         const arrow::RecordBatchVector& rows);

/// Calls PlanUpsert or PlanInsertOrIgnore, as the rule says. `table` must lie in memory, where the
/// change's row numbers stay valid without a writer.
arrow::Result<Change> PlanByRule(const WritableTable& table, const ConflictRule& rule,
                                 const arrow::RecordBatchVector& rows);

/// Plans an UPDATE. `rows` has the new values for `columns`, and then the number of the row to
/// change, as an int64. If a number repeats, its first row wins.
arrow::Result<Change> PlanUpdate(TableWriter& writer, const arrow::RecordBatchVector& rows,
                                 std::span<const int> columns);

/// Plans a DELETE. `rows` has one column of row numbers, which may repeat.
Change PlanDelete(const arrow::RecordBatchVector& rows);

}  // namespace hayfork
