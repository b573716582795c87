#include "core/index/pack/stored_index.h"

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/index/kind.h"

namespace hayfork {
namespace {

arrow::Result<FieldRef> FindIndexedColumn(const StoredIndex& index, size_t field,
                                          const arrow::Schema& schema,
                                          std::span<const int> column_ids) {
  const std::string& name = index.columns[field];
  if (index.field_ids.empty()) {
    if (column_ids.empty()) return ParseField(schema, Quote(name, '"'));
    return Invalid("it knows column \"{}\" by name, and the table by id; drop it and add it again",
                   name);
  }
  const FieldIds& ids = index.field_ids[field];
  if (ids.size() != 1) {
    return Invalid("it knows a member of \"{}\" by id, and the table does not", name);
  }
  const auto found = std::ranges::find(column_ids, ids.front());
  if (found == column_ids.end()) {
    return Invalid("the table has no column with id {}, which was named \"{}\"", ids.front(), name);
  }
  return FieldRef{static_cast<int>(found - column_ids.begin())};
}

}  // namespace

StoredIndex StoredIndex::Of(const IndexDefinition& index, const arrow::Schema& schema,
                            int64_t fragment_rows, std::span<const int> column_ids) {
  StoredIndex stored{.name = index.name,
                     .kind = std::string(index.kind->name),
                     .parameters = index.parameters,
                     .fragment_rows = fragment_rows};
  for (const FieldRef& field : index.fields) {
    stored.columns.push_back(schema.field(field.column)->name());
    if (index.is_nested()) stored.paths.push_back(field.path);
    if (!column_ids.empty()) stored.field_ids.push_back({column_ids[field.column]});
  }
  return stored;
}

arrow::Result<IndexDefinition> StoredIndex::Define(const arrow::Schema& schema,
                                                   std::span<const int> column_ids) const {
  ARROW_ASSIGN_OR_RAISE(const IndexKind* found, FindIndexKind(kind));
  std::vector<FieldRef> fields(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(fields[i], FindIndexedColumn(*this, i, schema, column_ids));
    if (paths.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(fields[i], ResolveField(schema, fields[i].column, paths[i]));
  }
  return DefineIndex(name, *found, schema, fields, false, parameters);
}

}  // namespace hayfork
