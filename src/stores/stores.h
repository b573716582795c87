// The one place that knows which code keeps a table of each store.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "stores/durable_table.h"

namespace hayfork {

/// An empty table, durable when this returns. `home` exists and is empty; null for a memory table.
arrow::Result<TablePtr> CreateStoredTable(TableDefinition definition,
                                          std::shared_ptr<TableHome> home,
                                          const WriteContext& context);

/// As its last whole write left it.
arrow::Result<TablePtr> OpenStoredTable(Store store, std::shared_ptr<TableHome> home,
                                        const ReadContext& context);

}  // namespace hayfork
