#include "stores/stores.h"

#include <utility>

#include "stores/column/column_table.h"
#include "stores/memory/memory_table.h"
#include "stores/row/row_table.h"

namespace hayfork {

arrow::Result<WritableTablePtr> CreateStoredTable(TableDefinition definition,
                                                  std::shared_ptr<TableHome> home) {
  if (definition.store == Store::kMemory) return MakeMemoryTable(std::move(definition));
  if (definition.store == Store::kColumn) {
    return ColumnTable::Create(std::move(definition), std::move(home));
  }
  const auto folder = std::make_shared<rowstore::RowFolder>(std::move(home));
  return TableOf(folder,
                 folder->Create(std::make_shared<const TableDefinition>(std::move(definition))));
}

arrow::Result<WritableTablePtr> OpenStoredTable(Store store, std::shared_ptr<TableHome> home,
                                                const ReadContext& context) {
  if (store != Store::kRow) return ColumnTable::Open(std::move(home), context);
  const auto folder = std::make_shared<rowstore::RowFolder>(std::move(home));
  return TableOf(folder, folder->Open(context));
}

}  // namespace hayfork
