#include "core/index/pack/stored_index.h"

#include <arrow/type.h>

#include "core/base/names.h"
#include "core/index/kind.h"

namespace hayfork {

StoredIndex StoredIndex::Of(const IndexDefinition& index, const arrow::Schema& schema,
                            int64_t fragment_rows) {
  StoredIndex stored{.name = index.name,
                     .kind = std::string(index.kind->name),
                     .parameters = index.parameters,
                     .fragment_rows = fragment_rows};
  for (const FieldRef& field : index.fields) {
    stored.columns.push_back(schema.field(field.column)->name());
    if (index.is_nested()) stored.paths.push_back(field.path);
  }
  return stored;
}

arrow::Result<IndexDefinition> StoredIndex::Define(const arrow::Schema& schema) const {
  ARROW_ASSIGN_OR_RAISE(const IndexKind* found, FindIndexKind(kind));
  std::vector<FieldRef> fields(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(fields[i], ParseField(schema, Quote(columns[i], '"')));
    if (paths.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(fields[i], ResolveField(schema, fields[i].column, paths[i]));
  }
  return DefineIndex(name, *found, schema, fields, false, parameters);
}

}  // namespace hayfork
