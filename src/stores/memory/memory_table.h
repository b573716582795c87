#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/table/table.h"

namespace hayfork {

/// An empty table whose fragments are slices of Arrow batches.
arrow::Result<std::shared_ptr<const Table>> MakeMemoryTable(TableDefinition definition);

/// A table without indexes over the library's own batch, for SQL to read.
arrow::Result<std::shared_ptr<const Table>> MemoryTableOf(const arrow::RecordBatch& batch);

/// The live rows of `table`, which lies in memory, copied and indexed anew.
arrow::Result<TablePtr> CompactMemoryTable(const Table& table);

}  // namespace hayfork
