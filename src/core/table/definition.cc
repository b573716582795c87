#include "core/table/definition.h"

#include <algorithm>
#include <unordered_set>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/index/bloom/bloom_kind.h"
#include "core/index/kind.h"
#include "core/predicate/field_function.h"
#include "core/predicate/sql_type.h"
#include "core/table/stored_type.h"

namespace hayfork {
namespace {

/// Defines a Bloom filter on a prefix of the key, the only kind of index that a row table can add.
arrow::Result<IndexDefinition> DefinePrefixFilter(const TableDefinition& table, std::string name,
                                                  const IndexKind& kind,
                                                  const std::vector<FieldRef>& fields,
                                                  const IndexOptions& options) {
  constexpr std::string_view kWayOut = "for other indexes, add STORE = COLUMN to the table";
  const std::string_view bloom = BloomKind().name;
  if (kind.name != bloom) {
    return Invalid("a row table has no {}{} index, only {} on its key's first columns; {}",
                   options.unique ? "unique " : "", kind.name, bloom, kWayOut);
  }
  IndexDefinition filter = *table.indexes.front();
  filter.fields.resize(std::min(fields.size(), filter.fields.size()));
  if (fields.empty() || fields != filter.fields) {
    return Invalid("in a row table, {} is on a left prefix of the primary key ({}); {}", bloom,
                   fmt::join(table.NamesOf(table.primary_key), ", "), kWayOut);
  }
  for (const auto& other : table.indexes) {
    if (other->kind != &kind || other->fields != fields) continue;
    return Invalid("\"{}\" is a filter on the same prefix already; ALTER INDEX changes its rate",
                   other->name);
  }
  filter.key_types.resize(fields.size());
  ARROW_ASSIGN_OR_RAISE(IndexDefinition index,
                        DefineIndex(std::move(name), kind, *table.schema, {fields.front()},
                                    options.unique, options.parameters));
  index.fields = fields;
  index.key_types = std::move(filter.key_types);
  return index;
}

arrow::Result<IndexDefinition> Define(const TableDefinition& table, std::string name,
                                      const IndexOptions& options) {
  if (table.FindIndex(name)) return Invalid("the table already has an index of that name");
  ARROW_ASSIGN_OR_RAISE(const IndexKind* kind, FindIndexKind(options.kind));
  std::vector<FieldRef> fields;
  for (const std::string& written : options.columns) {
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), FindField(*table.schema, written));
  }
  if (table.store == Store::kRow && name != kPrimaryKeyIndex) {
    return DefinePrefixFilter(table, std::move(name), *kind, fields, options);
  }
  return DefineIndex(std::move(name), *kind, *table.schema, fields, options.unique,
                     options.parameters);
}

/// Returns a field's part in an index's default name: `attrs['user.id']` gives attrs_user_id, and
/// `lower(email)` gives lower_email.
std::string NameStem(const arrow::Schema& schema, const std::string& written) {
  const arrow::Result<FieldRef> field = FindField(schema, written);
  if (!field.ok()) return written;
  std::string stem = schema.field(field->column)->name();
  if (SameName(stem, written)) return written;
  for (const FieldStep& step : field->path) {
    if (step.is_function()) {
      stem = fmt::format("{}_{}", FindFieldFunction(step.kind)->name, stem);
    } else if (step.kind != FieldStep::kElements) {
      stem += "_" + step.name;
    }
  }
  if (field->is_nested()) std::ranges::replace(stem, '.', '_');
  return stem;
}

arrow::Status AddPrimaryKey(const std::vector<std::string>& columns, TableDefinition* table) {
  ARROW_ASSIGN_OR_RAISE(IndexDefinition index, Define(*table, std::string(kPrimaryKeyIndex),
                                                      {.columns = columns, .unique = true}));
  if (index.is_nested()) {
    return Invalid("it must be made of whole columns; for a function of one, add a unique index");
  }
  table->primary_key = ColumnsOf(index);
  table->indexes.push_back(std::make_shared<const IndexDefinition>(std::move(index)));
  if (table->store == Store::kRow) return arrow::Status::OK();  // There NULL is a key too.
  arrow::FieldVector fields = table->schema->fields();
  for (int column : table->primary_key) fields[column] = fields[column]->WithNullable(false);
  table->schema = arrow::schema(std::move(fields));
  return arrow::Status::OK();
}

}  // namespace

std::string_view StoreName(Store store) {
  constexpr std::string_view kNames[] = {"MEMORY", "COLUMN", "ROW"};
  return kNames[static_cast<int>(store)];
}

arrow::Result<Store> FindStore(std::string_view name) {
  for (const Store store : {Store::kMemory, Store::kColumn, Store::kRow}) {
    if (SameName(name, StoreName(store))) return store;
  }
  return Invalid("STORE must be MEMORY, COLUMN or ROW, not {}", name);
}

std::optional<int> TableDefinition::FindColumn(std::string_view name) const {
  for (int i = 0; i < schema->num_fields(); ++i) {
    if (SameName(schema->field(i)->name(), name)) return i;
  }
  return std::nullopt;
}

arrow::Result<int> TableDefinition::Column(std::string_view name) const {
  if (const std::optional<int> column = FindColumn(name)) return *column;
  return Invalid("there is no column \"{}\"{}", name, DidYouMean(name, schema->field_names()));
}

arrow::Result<std::vector<int>> TableDefinition::Columns(
    const std::vector<std::string>& names) const {
  std::vector<int> columns;
  std::vector<bool> listed(schema->num_fields());
  for (const std::string& name : names) {
    // By its exact name a column is found at once, however many there are.
    int column = schema->GetFieldIndex(name);
    if (column < 0) {
      ARROW_ASSIGN_OR_RAISE(column, Column(name));
    }
    if (listed[column]) return Invalid("column \"{}\" is listed twice", name);
    listed[column] = true;
    columns.push_back(column);
  }
  return columns;
}

std::vector<std::string> TableDefinition::NamesOf(const std::vector<int>& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const int column : columns) names.push_back(schema->field(column)->name());
  return names;
}

std::vector<int> TableDefinition::FieldIds() const {
  std::vector<int> ids(origins.size());
  std::ranges::transform(origins, ids.begin(), &ColumnOrigin::id);
  return ids;
}

std::optional<size_t> TableDefinition::FindIndex(std::string_view name) const {
  for (size_t i = 0; i < indexes.size(); ++i) {
    if (SameName(indexes[i]->name, name)) return i;
  }
  return std::nullopt;
}

arrow::Status TableDefinition::AddIndex(const IndexOptions& options) {
  std::string name = options.name;
  if (name.empty()) {
    std::string stem;
    for (const std::string& column : options.columns) stem += NameStem(*schema, column) + "_";
    stem += AsciiLower(options.kind);
    name = stem;
    for (int i = 2; FindIndex(name); ++i) name = fmt::format("{}_{}", stem, i);
  }
  const std::string place = fmt::format("index \"{}\"", name);
  if (SameName(name, kPrimaryKeyIndex)) {
    return At(place, Invalid("that name is kept for the primary key; choose another"));
  }
  ARROW_ASSIGN_OR_RAISE(IndexDefinition index, At(place, Define(*this, name, options)));
  indexes.push_back(std::make_shared<const IndexDefinition>(std::move(index)));
  return arrow::Status::OK();
}

IndexOptions TableDefinition::OptionsOf(const IndexDefinition& index) const {
  IndexOptions options{
      {}, std::string(index.kind->name), index.unique, index.name, index.parameters};
  for (const FieldRef& field : index.fields) {
    // Every name in a path is quoted, so that a column named `a.b` is not taken for a member.
    options.columns.push_back(field.is_nested()
                                  ? FieldText(*schema, field, [](std::string_view) { return true; })
                                  : schema->field(field.column)->name());
  }
  return options;
}

arrow::Result<TableDefinition> DefineTable(const arrow::FieldVector& columns,
                                           std::vector<std::string> defaults,
                                           const TableOptions& options, const StoreOptions& store) {
  if (columns.empty()) return Invalid("a table needs a column");
  if (std::ssize(columns) > kMostColumns) {
    return Invalid("{} columns are more than the limit of {}", columns.size(), kMostColumns);
  }
  constexpr int64_t kUsualFragmentRows = 8192;
  const int64_t fragment_rows = options.fragment_rows.value_or(kUsualFragmentRows);
  if (fragment_rows < 1 || fragment_rows > kMaxFragmentRows) {
    return Invalid("fragment_rows must be from 1 to {}, not {}", kMaxFragmentRows, fragment_rows);
  }
  std::unordered_set<std::string> names;
  for (const auto& column : columns) {
    if (!names.insert(AsciiLower(column->name())).second) {
      return Invalid("two columns are named \"{}\"", column->name());
    }
  }
  defaults.resize(columns.size());
  TableDefinition table{.schema = arrow::schema(columns),
                        .defaults = std::move(defaults),
                        .fragment_rows = fragment_rows,
                        .store = store.store};
  while (table.origins.size() < columns.size()) table.origins.push_back({table.next_column_id++});
  if (!store.order_by.empty() && store.store != Store::kColumn) {
    return Invalid("only a column table is clustered by ORDER BY; add STORE = COLUMN");
  }
  ARROW_ASSIGN_OR_RAISE(table.order_by, At("ORDER BY", table.Columns(store.order_by)));
  for (const int column : table.order_by) {
    const std::optional<KeyType> type = KeyTypeOf(*columns[column]->type());
    if (type && type->family != KeyType::kUnordered) continue;
    return Invalid("ORDER BY: column \"{}\" is {}, by which rows cannot be clustered",
                   columns[column]->name(), SqlTypeName(*columns[column]->type()));
  }
  if (!options.primary_key.empty()) {
    ARROW_RETURN_NOT_OK(At("primary key", AddPrimaryKey(options.primary_key, &table)));
  } else if (store.store == Store::kRow) {
    return Invalid("a row table needs a PRIMARY KEY; to do without one, add STORE = COLUMN");
  }
  for (const IndexOptions& index : options.indexes) ARROW_RETURN_NOT_OK(table.AddIndex(index));
  return table;
}

arrow::Result<arrow::FieldVector> ColumnsFor(const arrow::Schema& schema) {
  std::unordered_set<std::string> written;
  for (const auto& field : schema.fields()) written.insert(AsciiLower(field->name()));
  std::unordered_set<std::string> taken = {""};
  arrow::FieldVector columns;
  for (const auto& field : schema.fields()) {
    std::string name = field->name();
    for (int i = 1; !taken.insert(AsciiLower(name)).second;) {
      do {
        name = fmt::format("{}_{}", field->name().empty() ? "column" : field->name(), i++);
      } while (written.contains(AsciiLower(name)));
    }
    ARROW_ASSIGN_OR_RAISE(auto type,
                          At(fmt::format("column \"{}\"", name), StoredType(field->type())));
    columns.push_back(arrow::field(std::move(name), std::move(type)));
  }
  return columns;
}

std::vector<int> ColumnsOf(const IndexDefinition& index) {
  std::vector<int> columns(index.fields.size());
  std::ranges::transform(index.fields, columns.begin(), &FieldRef::column);
  return columns;
}

bool SameIndex(const TableDefinition& table, const IndexDefinition& index,
               const TableDefinition& other_table, const IndexDefinition& other) {
  const auto same_field = [&](FieldRef field, const FieldRef& other_field) {
    if (table.origins[field.column].id != other_table.origins[other_field.column].id) return false;
    field.column = other_field.column;
    return field == other_field;
  };
  return index.kind == other.kind && index.unique == other.unique &&
         index.parameters == other.parameters &&
         std::ranges::equal(index.fields, other.fields, same_field);
}

}  // namespace hayfork
