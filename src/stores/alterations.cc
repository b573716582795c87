#include "stores/alterations.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/base/error.h"
#include "core/index/bloom/bloom_kind.h"

namespace hayfork {
namespace {

/// Finds an index that may be changed. `change` is a verb for the error, such as "dropped".
arrow::Result<ptrdiff_t> IndexToChange(const TableDefinition& table, std::string_view name,
                                       std::string_view change) {
  const std::optional<size_t> place = table.FindIndex(name);
  if (!place) return Invalid("there is no index \"{}\"; SHOW INDEXES lists them", name);
  if (table.indexes[*place]->name == kPrimaryKeyIndex) {
    return Invalid("the primary key's index cannot be {}", change);
  }
  return static_cast<ptrdiff_t>(*place);
}

/// Replaces the index at `place` with one of these options, which are checked as a new one's are.
arrow::Status DefineAgain(TableDefinition& table, ptrdiff_t place, const IndexOptions& options) {
  table.indexes.erase(table.indexes.begin() + place);
  ARROW_RETURN_NOT_OK(table.AddIndex(options));
  std::rotate(table.indexes.begin() + place, table.indexes.end() - 1, table.indexes.end());
  return arrow::Status::OK();
}

/// Returns the reason why the column cannot be dropped, or "".
std::string UseOfColumn(const TableDefinition& table, int column) {
  if (table.schema->num_fields() == 1) return "a table needs a column";
  if (std::ranges::count(table.primary_key, column) > 0) return "it is in the primary key";
  if (std::ranges::count(table.order_by, column) > 0) {
    return "the rows are clustered by it; first SET another ORDER_BY";
  }
  for (const auto& index : table.indexes) {
    if (std::ranges::count(index->fields, column, &FieldRef::column) == 0) continue;
    return fmt::format("index \"{}\" is on it; drop the index first", index->name);
  }
  return "";
}

}  // namespace

arrow::Status AddColumn(TableDefinition& table, const std::shared_ptr<arrow::Field>& column,
                        std::string default_value, std::shared_ptr<arrow::Array> earlier_value) {
  if (table.FindColumn(column->name())) {
    return Invalid("there is already a column \"{}\"", column->name());
  }
  ARROW_ASSIGN_OR_RAISE(table.schema, table.schema->AddField(table.schema->num_fields(), column));
  table.defaults.push_back(std::move(default_value));
  table.origins.push_back({table.next_column_id++, std::move(earlier_value)});
  return arrow::Status::OK();
}

arrow::Status DropColumn(TableDefinition& table, std::string_view name) {
  ARROW_ASSIGN_OR_RAISE(const int dropped, table.Column(name));
  if (const std::string use = UseOfColumn(table, dropped); !use.empty()) {
    return Invalid("cannot drop column \"{}\": {}", name, use);
  }
  ARROW_ASSIGN_OR_RAISE(table.schema, table.schema->RemoveField(dropped));
  table.defaults.erase(table.defaults.begin() + dropped);
  table.origins.erase(table.origins.begin() + dropped);
  const auto renumber = [dropped](int& column) { column -= column > dropped ? 1 : 0; };
  std::ranges::for_each(table.primary_key, renumber);
  std::ranges::for_each(table.order_by, renumber);
  for (auto& index : table.indexes) {
    auto moved = std::make_shared<IndexDefinition>(*index);
    std::ranges::for_each(moved->fields, renumber, &FieldRef::column);
    index = std::move(moved);
  }
  return arrow::Status::OK();
}

arrow::Status DropIndex(TableDefinition& table, std::string_view name) {
  ARROW_ASSIGN_OR_RAISE(const ptrdiff_t place, IndexToChange(table, name, "dropped"));
  table.indexes.erase(table.indexes.begin() + place);
  return arrow::Status::OK();
}

arrow::Status RenameIndex(TableDefinition& table, std::string_view name,
                          const std::string& new_name) {
  ARROW_ASSIGN_OR_RAISE(const ptrdiff_t place, IndexToChange(table, name, "renamed"));
  IndexOptions options = table.OptionsOf(*table.indexes[place]);
  options.name = new_name;
  return DefineAgain(table, place, options);
}

arrow::Status SetIndexParameters(TableDefinition& table, std::string_view name,
                                 const IndexParameters& parameters) {
  ARROW_ASSIGN_OR_RAISE(const ptrdiff_t place, IndexToChange(table, name, "altered"));
  IndexOptions options = table.OptionsOf(*table.indexes[place]);
  for (const auto& [key, value] : parameters) options.parameters[key] = value;
  return DefineAgain(table, place, options);
}

arrow::Status SetKeyFilter(TableDefinition& table, bool enabled) {
  if (table.store != Store::kRow) {
    return enabled ? Invalid("KEY_BLOOM_FILTER is for row tables; add STORE = ROW")
                   : arrow::Status::OK();
  }
  const auto on_whole_key = [&](const auto& index) {
    return index->name != kPrimaryKeyIndex && index->fields.size() == table.primary_key.size();
  };
  if (!enabled) std::erase_if(table.indexes, on_whole_key);
  if (!enabled || std::ranges::any_of(table.indexes, on_whole_key)) return arrow::Status::OK();
  return table.AddIndex({.columns = table.NamesOf(table.primary_key),
                         .kind = std::string(BloomKind().name),
                         .name = "key_bloom_filter"});
}

}  // namespace hayfork
