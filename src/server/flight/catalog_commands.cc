#include "server/flight/catalog_commands.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <arrow/api.h>
#include <arrow/config.h>
#include <arrow/ipc/writer.h>

#include "core/predicate/sql_type.h"
#include "core/table/stored_type.h"
#include "hayfork/database.h"

namespace hayfork {
namespace {

using Rows = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;
using Row = arrow::ScalarVector;

constexpr std::string_view kCatalogName = "hayfork";

// The fields of CommandGetDbSchemas, CommandGetTables and CommandGetPrimaryKeys.
constexpr uint32_t kCatalogField = 1;
constexpr uint32_t kSchemaField = 2;
constexpr uint32_t kTableField = 3;
constexpr uint32_t kTableTypesField = 4;
constexpr uint32_t kIncludeSchemaField = 5;

std::shared_ptr<arrow::Scalar> Utf8(std::string_view text) {
  return arrow::MakeScalar(std::string(text));
}
std::shared_ptr<arrow::Field> Optional(const char* name) {
  return arrow::field(name, arrow::utf8());
}
std::shared_ptr<arrow::Field> Required(const char* name,
                                       std::shared_ptr<arrow::DataType> type = arrow::utf8()) {
  return arrow::field(name, std::move(type), /*nullable=*/false);
}

Rows BatchOf(const arrow::FieldVector& fields, const std::vector<Row>& rows) {
  arrow::ArrayVector columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(fields[i]->type()));
    for (const Row& row : rows) ARROW_RETURN_NOT_OK(builder->AppendScalar(*row[i]));
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), builder->Finish());
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(rows), std::move(columns));
}

/// `%` is any text and `_` any character, unless a backslash comes first.
bool MatchesPattern(std::string_view name, std::string_view pattern) {
  const auto after_character = [&](size_t at) {
    ++at;
    while (at < name.size() && (name[at] & 0xC0) == 0x80) ++at;
    return at;
  };
  size_t at = 0;
  size_t next = 0;
  // Where to try again, giving the last `%` one more character.
  std::optional<std::pair<size_t, size_t>> retry;
  while (at < name.size()) {
    const size_t escape = next + 1 < pattern.size() && pattern[next] == '\\' ? 1 : 0;
    if (next < pattern.size() && pattern[next] == '%') {
      retry = {at, ++next};
    } else if (next < pattern.size() && pattern[next] == '_') {
      at = after_character(at);
      ++next;
    } else if (next < pattern.size() && pattern[next + escape] == name[at]) {
      ++at;
      next += 1 + escape;
    } else if (retry) {
      retry->first = after_character(retry->first);
      std::tie(at, next) = *retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == std::string_view::npos;
}

bool IsOurCatalog(const Message& request) {
  return request.Text(kCatalogField).value_or(kCatalogName) == kCatalogName;
}

bool Passes(const Message& request, uint32_t field, std::string_view name) {
  return IsOurCatalog(request) && MatchesPattern(name, request.Text(field).value_or("%"));
}

Rows Schemas(const Message& request, const CatalogSnapshot& catalog) {
  std::set<std::string_view> names = {kDefaultSchema};
  for (const auto& [key, entry] : catalog.entries) names.insert(entry->name.schema);
  std::vector<Row> rows;
  for (const std::string_view name : names) {
    if (Passes(request, kSchemaField, name)) rows.push_back({Utf8(kCatalogName), Utf8(name)});
  }
  return BatchOf({Optional("catalog_name"), Required("db_schema_name")}, rows);
}

Rows Tables(const Message& request, const CatalogSnapshot& catalog) {
  std::vector<const CatalogEntry*> entries;
  entries.reserve(catalog.entries.size());
  for (const auto& [key, entry] : catalog.entries) entries.push_back(entry.get());
  std::ranges::sort(entries, {}, [](const CatalogEntry* entry) {
    return std::tie(entry->name.schema, entry->name.name);
  });
  const std::vector<std::string_view> types = request.Texts(kTableTypesField);
  const bool with_schema = request.Number(kIncludeSchemaField).value_or(0) != 0;
  std::vector<Row> rows;
  for (const CatalogEntry* entry : entries) {
    const TableName& name = entry->name;
    const std::string_view type = entry->table() ? "TABLE" : "VIEW";
    if (!Passes(request, kSchemaField, name.schema) || !Passes(request, kTableField, name.name) ||
        (!types.empty() && std::ranges::count(types, type) == 0)) {
      continue;
    }
    rows.push_back({Utf8(kCatalogName), Utf8(name.schema), Utf8(name.name), Utf8(type)});
    if (!with_schema) continue;
    ARROW_ASSIGN_OR_RAISE(const auto columns, ServedColumns(*entry));
    arrow::FieldVector fields;
    for (const auto& field : columns->fields()) {
      fields.push_back(field->WithMetadata(arrow::key_value_metadata(
          {"ARROW:FLIGHT:SQL:TYPE_NAME"}, {SqlTypeName(*field->type())})));
    }
    ARROW_ASSIGN_OR_RAISE(auto bytes,
                          arrow::ipc::SerializeSchema(arrow::Schema(std::move(fields))));
    rows.back().push_back(std::make_shared<arrow::BinaryScalar>(std::move(bytes)));
  }
  arrow::FieldVector fields = {Optional("catalog_name"), Optional("db_schema_name"),
                               Required("table_name"), Required("table_type")};
  if (with_schema) fields.push_back(Required("table_schema", arrow::binary()));
  return BatchOf(fields, rows);
}

Rows PrimaryKeys(const Message& request, const CatalogSnapshot& catalog) {
  std::vector<Row> rows;
  for (const auto& [key, entry] : catalog.entries) {
    const TableName& name = entry->name;
    if (!entry->table() || !IsOurCatalog(request) || request.Text(kTableField) != name.name ||
        request.Text(kSchemaField).value_or(name.schema) != name.schema) {
      continue;
    }
    int32_t sequence = 0;
    for (const int column : entry->table()->definition()->primary_key) {
      rows.push_back({Utf8(kCatalogName), Utf8(name.schema), Utf8(name.name),
                      Utf8(entry->columns()->field(column)->name()), Utf8(kPrimaryKeyIndex),
                      arrow::MakeScalar(++sequence)});
    }
  }
  return BatchOf(
      {Optional("catalog_name"), Optional("db_schema_name"), Required("table_name"),
       Required("column_name"), Optional("key_name"), Required("key_sequence", arrow::int32())},
      rows);
}

/// Returns no rows, since Hayfork has no foreign keys.
Rows ForeignKeys() {
  return BatchOf(
      {Optional("pk_catalog_name"), Optional("pk_db_schema_name"), Required("pk_table_name"),
       Required("pk_column_name"), Optional("fk_catalog_name"), Optional("fk_db_schema_name"),
       Required("fk_table_name"), Required("fk_column_name"),
       Required("key_sequence", arrow::int32()), Optional("fk_key_name"), Optional("pk_key_name"),
       Required("update_rule", arrow::uint8()), Required("delete_rule", arrow::uint8())},
      {});
}

Rows SqlInfo(const Message& request, Access access) {
  constexpr uint32_t kInfoField = 1;
  constexpr int32_t kNoTransactions = 0;
  constexpr int32_t kCaseInsensitive = 1;
  constexpr int32_t kNullsAtEnd = 3;
  const auto flag = [](bool value) { return arrow::MakeScalar(value); };
  const std::pair<uint32_t, std::shared_ptr<arrow::Scalar>> facts[] = {
      {0, Utf8("Hayfork")},                             // FLIGHT_SQL_SERVER_NAME
      {1, Utf8(Version())},                             // FLIGHT_SQL_SERVER_VERSION
      {2, Utf8(arrow::GetBuildInfo().version_string)},  // FLIGHT_SQL_SERVER_ARROW_VERSION
      {3, flag(access == Access::kRead)},               // FLIGHT_SQL_SERVER_READ_ONLY
      {4, flag(true)},                                  // FLIGHT_SQL_SERVER_SQL
      {5, flag(false)},                                 // FLIGHT_SQL_SERVER_SUBSTRAIT
      {8, arrow::MakeScalar(kNoTransactions)},          // FLIGHT_SQL_SERVER_TRANSACTION
      {9, flag(false)},                                 // FLIGHT_SQL_SERVER_CANCEL
      {500, flag(false)},                               // SQL_DDL_CATALOG
      {501, flag(false)},                               // SQL_DDL_SCHEMA
      {502, flag(true)},                                // SQL_DDL_TABLE
      {503, arrow::MakeScalar(kCaseInsensitive)},       // SQL_IDENTIFIER_CASE
      {504, Utf8("\"")},                                // SQL_IDENTIFIER_QUOTE_CHAR
      {505, arrow::MakeScalar(kCaseInsensitive)},       // SQL_QUOTED_IDENTIFIER_CASE
      {506, flag(true)},                                // SQL_ALL_TABLES_ARE_SELECTABLE
      {507, arrow::MakeScalar(kNullsAtEnd)},            // SQL_NULL_ORDERING
      {513, Utf8("\\")},                                // SQL_SEARCH_STRING_ESCAPE
  };
  const auto value = arrow::dense_union(
      {Optional("string_value"), arrow::field("bool_value", arrow::boolean()),
       arrow::field("bigint_value", arrow::int64()), arrow::field("int32_bitmask", arrow::int32()),
       arrow::field("string_list", arrow::list(arrow::utf8())),
       arrow::field("int32_to_int32_list_map",
                    arrow::map(arrow::int32(), arrow::list(arrow::int32())))});
  ARROW_ASSIGN_OR_RAISE(const std::vector<uint64_t> wanted, request.Numbers(kInfoField));
  std::vector<Row> rows;
  for (const auto& [id, fact] : facts) {
    if (!wanted.empty() && std::ranges::count(wanted, id) == 0) continue;
    int8_t code = 0;
    while (!value->field(code)->type()->Equals(fact->type)) ++code;
    rows.push_back(
        {arrow::MakeScalar(id), std::make_shared<arrow::DenseUnionScalar>(fact, code, value)});
  }
  return BatchOf({Required("info_name", arrow::uint32()), arrow::field("value", value)}, rows);
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Schema>> ServedColumns(const CatalogEntry& entry) {
  arrow::FieldVector fields;
  for (const auto& field : entry.columns()->fields()) {
    ARROW_ASSIGN_OR_RAISE(const auto type, ResultType(field->type(), "UTC"));
    fields.push_back(field->WithType(type));
  }
  return arrow::schema(std::move(fields));
}

Rows AnswerCatalogCommand(const Command& command, const CatalogSnapshot& catalog, Access access) {
  const auto& [name, request] = command;
  if (name == "CommandGetCatalogs")
    return BatchOf({Required("catalog_name")}, {{Utf8(kCatalogName)}});
  if (name == "CommandGetDbSchemas") return Schemas(request, catalog);
  if (name == "CommandGetTables") return Tables(request, catalog);
  if (name == "CommandGetTableTypes")
    return BatchOf({Required("table_type")}, {{Utf8("TABLE")}, {Utf8("VIEW")}});
  if (name == "CommandGetPrimaryKeys") return PrimaryKeys(request, catalog);
  if (name == "CommandGetSqlInfo") return SqlInfo(request, access);
  if (name == "CommandGetExportedKeys" || name == "CommandGetImportedKeys" ||
      name == "CommandGetCrossReference") {
    return ForeignKeys();
  }
  return nullptr;
}

}  // namespace hayfork
