// Creates and opens tables. This is the only code that knows which class implements each store.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "stores/durable_table.h"

namespace hayfork {

/// Creates an empty table, which is durable when this returns. `home` must exist and be empty. It
/// is null for a memory table.
arrow::Result<WritableTablePtr> CreateStoredTable(TableDefinition definition,
                                                  std::shared_ptr<TableHome> home);

/// Opens a table as its last complete write left it.
arrow::Result<WritableTablePtr> OpenStoredTable(Store store, std::shared_ptr<TableHome> home,
                                                const ReadContext& context);

}  // namespace hayfork
