#include "corpus/row_copies.h"

#include <algorithm>

#include <arrow/api.h>

#include "stores/stores.h"
#include "support/write_parquet.h"

namespace hayfork::corpus {

arrow::Result<RowCopies::Entry> RowCopies::Write(const CatalogEntry& entry) {
  const TableDefinition& table = *entry.table()->definition();
  std::vector<int> key;
  TableOptions options{.fragment_rows = 1};
  if (!table.indexes.empty() && !table.indexes.back()->is_nested()) {
    key = ColumnsOf(*table.indexes.back());
    options.indexes.push_back({table.NamesOf(key), "bloom_filter"});
  }
  for (int column = 0; column < table.schema->num_fields(); ++column) {
    if (KeyTypeOf(*table.schema->field(column)->type()) && std::ranges::count(key, column) == 0) {
      key.push_back(column);
    }
  }
  if (key.empty()) return nullptr;
  options.primary_key = table.NamesOf(key);
  ARROW_ASSIGN_OR_RAISE(
      auto definition, DefineTable(table.schema->fields(), table.defaults, options, {Store::kRow}));
  ARROW_ASSIGN_OR_RAISE(auto home, engine().catalog.NewHome());
  ARROW_ASSIGN_OR_RAISE(WritableTablePtr copy, CreateStoredTable(std::move(definition), home));

  // In three statements, so that there are files to skip.
  ARROW_ASSIGN_OR_RAISE(const auto rows, StoredRows(entry.shared_table()));
  const int64_t step = rows->num_rows() / 3 + 1;
  for (int64_t begin = 0; begin < rows->num_rows(); begin += step) {
    const auto part = rows->Slice(begin, step);
    ARROW_ASSIGN_OR_RAISE(auto batches, arrow::TableBatchReader(*part).ToRecordBatches());
    const arrow::Status status = copy->Apply({.append = std::move(batches)}).Value(&copy);
    if (status.message().starts_with("duplicate primary key")) return nullptr;
    ARROW_RETURN_NOT_OK(status);
  }
  return std::make_shared<const CatalogEntry>(CatalogEntry{entry.name, std::move(copy)});
}

}  // namespace hayfork::corpus
