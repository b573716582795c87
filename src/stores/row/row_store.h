// The entry points of the row store, which need none of RocksDB's headers. docs/row-format.md
// describes its files.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "stores/durable_table.h"

namespace hayfork {

// These two implement CreateStoredTable and OpenStoredTable.
arrow::Result<WritableTablePtr> CreateRowTable(TableDefinition definition,
                                               std::shared_ptr<TableHome> home);
arrow::Result<WritableTablePtr> OpenRowTable(std::shared_ptr<TableHome> home,
                                             const ReadContext& context);

}  // namespace hayfork
