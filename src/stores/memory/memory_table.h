#pragma once

#include <arrow/result.h>

#include "stores/writable_table.h"

namespace hayfork {

/// Makes an empty memory table. Its fragments will be slices of Arrow batches.
arrow::Result<WritableTablePtr> MakeMemoryTable(TableDefinition definition);

/// Wraps a batch that Hayfork itself made in a table without indexes, so that SQL can read it.
arrow::Result<TablePtr> MemoryTableOf(const arrow::RecordBatch& batch);

}  // namespace hayfork
