// The row store, without RocksDB's headers. docs/row-format.md describes its files.

#pragma once

#include <memory>

#include <arrow/result.h>

#include "stores/durable_table.h"

namespace hayfork {

// As in stores.h.
arrow::Result<TablePtr> CreateRowTable(TableDefinition definition, std::shared_ptr<TableHome> home);
arrow::Result<TablePtr> OpenRowTable(std::shared_ptr<TableHome> home, const ReadContext& context);

}  // namespace hayfork
