#include "sql/catalog_tables.h"

#include <algorithm>
#include <vector>

#include <arrow/api.h>
#include <fmt/format.h>

#include "core/base/names.h"
#include "core/index/kind.h"
#include "core/predicate/sql_type.h"
#include "hayfork/value.h"
#include "sql/keywords.h"
#include "sql/yql/translate.h"

namespace hayfork {
namespace {

using Row = std::vector<Value>;

constexpr const char* kCatalogName = "hayfork";

arrow::Status AppendValue(const Value& value, arrow::ArrayBuilder* builder) {
  if (const auto* text = std::get_if<std::string>(&value.content())) {
    return static_cast<arrow::StringBuilder*>(builder)->Append(*text);
  }
  if (const auto* number = std::get_if<int64_t>(&value.content())) {
    return static_cast<arrow::Int64Builder*>(builder)->Append(*number);
  }
  if (const auto* flag = std::get_if<bool>(&value.content())) {
    return static_cast<arrow::BooleanBuilder*>(builder)->Append(*flag);
  }
  return builder->AppendNull();
}

std::shared_ptr<arrow::Field> Text(const std::string& name) { return field(name, arrow::utf8()); }
std::shared_ptr<arrow::Field> Number(const std::string& name) {
  return field(name, arrow::int64());
}

RowsResult MakeRows(const arrow::FieldVector& fields, const std::vector<Row>& rows) {
  ARROW_ASSIGN_OR_RAISE(
      const auto builder,
      arrow::RecordBatchBuilder::Make(arrow::schema(fields), arrow::default_memory_pool()));
  for (const Row& row : rows) {
    for (int i = 0; i < builder->num_fields(); ++i) {
      ARROW_RETURN_NOT_OK(AppendValue(row[i], builder->GetField(i)));
    }
  }
  return builder->Flush();
}

Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value(text); }

std::string FieldList(const TableDefinition& table, const IndexDefinition& index) {
  std::vector<std::string> names;
  names.reserve(index.fields.size());
  for (const FieldRef& field : index.fields) {
    names.push_back(FieldText(*table.schema, field, IsReservedWord));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string ParameterList(const IndexParameters& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(fmt::format("{} = {}", name, value));
  return fmt::format("{}", fmt::join(pairs, ", "));
}

/// Returns an index's parameters as WITH takes them. Those that only the index itself can choose go
/// into a comment.
std::string ParametersInForce(const TableDefinition& table, const TableIndex& index) {
  const IndexDefinition& definition = *index.definition;
  IndexParameters settable;
  IndexParameters chosen;
  for (const auto& parameter : index.index->parameters()) {
    const bool valid = DefineIndex(definition.name, *definition.kind, *table.schema,
                                   {definition.fields[0]}, definition.unique, {parameter})
                           .ok();
    (valid ? settable : chosen).insert(parameter);
  }
  if (chosen.empty()) return ParameterList(settable);
  return fmt::format("{}{}/* chosen: {} */", ParameterList(settable), settable.empty() ? "" : " ",
                     ParameterList(chosen));
}

std::string QualifiedName(const TableName& name) {
  const bool plain = SameName(name.schema, kDefaultSchema);
  return (plain ? "" : QuoteIfNeeded(name.schema) + ".") + QuoteIfNeeded(name.name);
}

std::string CreateTable(const TableName& name, const TableDefinition& table) {
  std::vector<std::string> elements;
  for (int i = 0; i < table.schema->num_fields(); ++i) {
    const arrow::Field& column = *table.schema->field(i);
    elements.push_back(
        fmt::format("{} {}{}{}", QuoteIfNeeded(column.name()), SqlTypeName(*column.type()),
                    column.nullable() ? "" : " NOT NULL",
                    table.defaults[i].empty() ? "" : " DEFAULT " + table.defaults[i]));
  }
  for (const auto& index : table.indexes) {
    const std::string columns = FieldList(table, *index);
    if (index->name == kPrimaryKeyIndex) {
      elements.push_back(fmt::format("PRIMARY KEY ({})", columns));
      continue;
    }
    elements.push_back(fmt::format(
        "{}INDEX {} LOCAL USING {} ON ({}){}", index->unique ? "UNIQUE " : "",
        QuoteIfNeeded(index->name), index->kind->name, columns,
        index->parameters.empty() ? "" : " WITH (" + ParameterList(index->parameters) + ")"));
  }
  std::vector<std::string> order = table.NamesOf(table.order_by);
  for (std::string& column : order) column = QuoteIfNeeded(column);
  return fmt::format("CREATE TABLE {} ({}) WITH (STORE = {}, FRAGMENT_ROWS = {}{});",
                     QualifiedName(name), fmt::join(elements, ", "), StoreName(table.store),
                     table.fragment_rows,
                     order.empty() ? "" : fmt::format(", ORDER_BY = ({})", fmt::join(order, ", ")));
}

std::string CreateStatement(const CatalogEntry& entry) {
  if (entry.writable()) return CreateTable(entry.name, *entry.table()->definition());
  return fmt::format(
      "CREATE VIEW {} AS {};", QualifiedName(entry.name),
      entry.files() ? "FROM " + Quote(entry.files()->paths[0], '\'') : entry.view()->text);
}

Value KeyRole(const TableDefinition& table, int column) {
  if (std::ranges::count(table.primary_key, column) > 0) return "PRI";
  const bool unique = std::ranges::any_of(table.indexes, [&](const auto& index) {
    return index->unique && index->fields == std::vector<FieldRef>{{column}};
  });
  return unique ? Value("UNI") : Value();
}

arrow::FieldVector IndexFields() {
  return {Text("table_name"),
          Text("index_name"),
          Text("kind"),
          Text("columns"),
          field("is_unique", arrow::boolean()),
          Text("parameters"),
          Number("size_bytes")};
}

Row IndexRow(const std::string& name, const Table& table, const TableIndex& index) {
  const IndexDefinition& definition = *index.definition;
  const bool is_order = table.key_order() != nullptr && definition.name == kPrimaryKeyIndex;
  return {name,
          definition.name,
          is_order ? "sorted" : definition.kind->name,
          FieldList(*table.definition(), definition),
          definition.unique,
          TextOrNull(ParametersInForce(*table.definition(), index)),
          index.index->size_bytes()};
}

RowsResult ListTables(const CatalogSnapshot& catalog) {
  std::vector<Row> rows;
  for (const auto& [key, entry] : catalog.entries) {
    const std::string_view store = entry->files()   ? "FILES"
                                   : entry->table() ? StoreName(entry->table()->definition()->store)
                                                    : "VIEW";
    rows.push_back({entry->name.ToString(), store});
  }
  return MakeRows({Text("name"), Text("store")}, rows);
}

/// Lists the indexes of files, with further columns that say how much of the table each covers.
RowsResult ListFileIndexes(const std::string& name, const FolderTable& table) {
  std::vector<Row> rows;
  for (size_t i = 0; i < table.indexes().size(); ++i) {
    const CoveredIndex& covered = table.coverage()[i];
    Row& row = rows.emplace_back(IndexRow(name, table, table.indexes()[i]));
    row.back() = covered.bytes;
    row.insert(row.end(), {covered.packs, covered.files, std::ssize(table.layout().files()),
                           covered.rows, table.live_rows()});
  }
  arrow::FieldVector fields = IndexFields();
  fields.insert(fields.end(), {Number("packs"), Number("files_indexed"), Number("files"),
                               Number("rows_indexed"), Number("rows")});
  return MakeRows(fields, rows);
}

RowsResult ListIndexes(Execution& execution, const std::optional<TableName>& name) {
  if (const auto files = name ? execution.sources().FindFiles(*name) : std::nullopt) {
    ARROW_ASSIGN_OR_RAISE(const auto table, execution.sources().OpenFiles(*files));
    return ListFileIndexes(name->ToString(), *table);
  }
  const CatalogEntry* only = nullptr;
  if (name) {
    ARROW_ASSIGN_OR_RAISE(only, execution.catalog().GetTable(*name));
  }
  std::vector<Row> rows;
  for (const auto& [key, entry] : execution.catalog().entries) {
    TablePtr table = entry->shared_table();
    if (!table || (only != nullptr && entry.get() != only)) continue;
    if (entry->files()) {
      ARROW_ASSIGN_OR_RAISE(table, execution.sources().OpenFiles(*entry->files()));
    }
    for (const TableIndex& index : table->indexes()) {
      rows.push_back(IndexRow(entry->name.ToString(), *table, index));
    }
  }
  return MakeRows(IndexFields(), rows);
}

RowsResult DescribeTable(const TableDefinition& table) {
  std::vector<Row> rows;
  for (int i = 0; i < table.schema->num_fields(); ++i) {
    const arrow::Field& column = *table.schema->field(i);
    rows.push_back({column.name(), SqlTypeName(*column.type()), column.nullable() ? "YES" : "NO",
                    KeyRole(table, i), TextOrNull(table.defaults[i]), nullptr});
  }
  return MakeRows({Text("column_name"), Text("column_type"), Text("null"), Text("key"),
                   Text("default"), Text("extra")},
                  rows);
}

}  // namespace

RowsResult RunShow(Execution& execution, const ast::Statement& statement) {
  if (std::holds_alternative<ast::ShowTables>(statement)) return ListTables(execution.catalog());
  if (const auto* show = std::get_if<ast::ShowIndexes>(&statement)) {
    return ListIndexes(execution, show->table);
  }
  if (const auto* show = std::get_if<ast::ShowCreate>(&statement)) {
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution.catalog().Get(show->name));
    std::string sql = CreateStatement(*entry);
    if (execution.settings().dialect == Dialect::kYql) sql = ToYql(sql);
    return TextRows("sql", {&sql, 1});
  }
  const auto* describe = std::get_if<ast::Describe>(&statement);
  if (describe == nullptr) return nullptr;
  if (const auto files = execution.sources().FindFiles(describe->name)) {
    ARROW_ASSIGN_OR_RAISE(const auto table, execution.sources().OpenFiles(*files));
    return DescribeTable(*table->definition());
  }
  ARROW_ASSIGN_OR_RAISE(const auto source, execution.sources().Bind(describe->name));
  return source && source->table ? DescribeTable(source->definition()) : nullptr;
}

RowsResult InformationSchemaTables(const CatalogSnapshot& catalog) {
  std::vector<Row> rows;
  for (const auto& [key, entry] : catalog.entries) {
    const bool writable = entry->table() && entry->table()->definition()->read_only_reason.empty();
    rows.push_back({kCatalogName, entry->name.schema, entry->name.name,
                    entry->table() ? "BASE TABLE" : "VIEW", writable ? "YES" : "NO"});
  }
  return MakeRows({Text("table_catalog"), Text("table_schema"), Text("table_name"),
                   Text("table_type"), Text("is_insertable_into")},
                  rows);
}

RowsResult InformationSchemaColumns(const CatalogSnapshot& catalog) {
  std::vector<Row> rows;
  for (const auto& [key, entry] : catalog.entries) {
    if (!entry->table() && !entry->view()) continue;  // files that have never been listed
    const TableDefinition* table = entry->table() ? entry->table()->definition().get() : nullptr;
    const arrow::Schema& schema = *entry->columns();
    for (int i = 0; i < schema.num_fields(); ++i) {
      const arrow::Field& column = *schema.field(i);
      rows.push_back({kCatalogName, entry->name.schema, entry->name.name, column.name(), i + 1,
                      table != nullptr ? TextOrNull(table->defaults[i]) : Value(),
                      column.nullable() ? "YES" : "NO", SqlTypeName(*column.type())});
    }
  }
  return MakeRows(
      {Text("table_catalog"), Text("table_schema"), Text("table_name"), Text("column_name"),
       Number("ordinal_position"), Text("column_default"), Text("is_nullable"), Text("data_type")},
      rows);
}

RowsResult CountsRow(const std::vector<std::pair<std::string, int64_t>>& counts) {
  arrow::FieldVector fields;
  Row row;
  for (const auto& [name, count] : counts) {
    fields.push_back(Number(name));
    row.emplace_back(count);
  }
  return MakeRows(fields, {row});
}

RowsResult TextRows(const std::string& column, std::span<const std::string> lines) {
  std::vector<Row> rows;
  for (const std::string& line : lines) rows.push_back({line});
  return MakeRows({Text(column)}, rows);
}

}  // namespace hayfork
