#include "stores/stores.h"

#include <utility>

#include "stores/column/column_table.h"
#include "stores/memory/memory_table.h"
#include "stores/row/row_store.h"

namespace hayfork {

arrow::Result<WritableTablePtr> CreateStoredTable(TableDefinition definition,
                                                  std::shared_ptr<TableHome> home) {
  if (definition.store == Store::kMemory) return MakeMemoryTable(std::move(definition));
  if (definition.store == Store::kRow)
    return CreateRowTable(std::move(definition), std::move(home));
  return ColumnTable::Create(std::move(definition), std::move(home));
}

arrow::Result<WritableTablePtr> OpenStoredTable(Store store, std::shared_ptr<TableHome> home,
                                                const ReadContext& context) {
  if (store == Store::kRow) return OpenRowTable(std::move(home), context);
  return ColumnTable::Open(std::move(home), context);
}

}  // namespace hayfork
