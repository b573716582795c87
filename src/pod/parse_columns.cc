#include "pod/parse_columns.h"

#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

/// Arrow's names are matched in their own case, because its Int8 has one byte and PostgreSQL's int8
/// has eight.
constexpr std::pair<std::string_view, std::string_view> kArrowTypeNames[] = {
    {"Int8", "TINYINT"},     {"Int16", "SMALLINT"},   {"Int32", "INTEGER"},
    {"Int64", "BIGINT"},     {"UInt8", "UTINYINT"},   {"UInt16", "USMALLINT"},
    {"UInt32", "UINTEGER"},  {"UInt64", "UBIGINT"},   {"Float32", "FLOAT"},
    {"Float64", "DOUBLE"},   {"Utf8", "VARCHAR"},     {"LargeUtf8", "VARCHAR"},
    {"Utf8View", "VARCHAR"}, {"LargeBinary", "BLOB"}, {"BinaryView", "BLOB"},
    {"Date32", "DATE"},      {"Date64", "DATE"}};

constexpr std::pair<std::string_view, std::string_view> kPostgresTypeNames[] = {
    {"serial", "INTEGER"}, {"bigserial", "BIGINT"}, {"float", "DOUBLE"}, {"jsonb", "JSON"}};

/// Spells the arguments of Arrow's `Timestamp(unit)` or `Timestamp(unit, zone)`.
std::string TimestampSpelling(std::string_view arguments) {
  const size_t comma = arguments.find(',');
  if (comma != std::string_view::npos && TrimBlanks(arguments.substr(comma + 1)) != "None")
    return "TIMESTAMPTZ";
  const std::string_view unit = TrimBlanks(arguments.substr(0, comma));
  if (unit == "Second" || unit == "s") return "TIMESTAMP_S";
  if (unit == "Millisecond" || unit == "ms") return "TIMESTAMP_MS";
  return unit == "Nanosecond" || unit == "ns" ? "TIMESTAMP_NS" : "TIMESTAMP";
}

/// Translates the name of a type from Arrow's, PostgreSQL's or DuckDB's spelling into DuckDB's.
std::string SqlSpellingOf(std::string_view type) {
  type = TrimBlanks(type);
  for (const auto& [name, sql] : kArrowTypeNames) {
    if (type == name) return std::string(sql);
  }
  for (const auto& [name, sql] : kPostgresTypeNames) {
    if (SameName(type, name)) return std::string(sql);
  }
  if (type.ends_with("[]")) return SqlSpellingOf(type.substr(0, type.size() - 2)) + "[]";

  const size_t open = type.find_first_of("<(");
  if (open == std::string_view::npos || !(type.ends_with('>') || type.ends_with(')')))
    return std::string(type);
  const std::string_view name = type.substr(0, open);
  const std::string_view inner = type.substr(open + 1, type.size() - open - 2);
  if (name == "List" || name == "LargeList") return SqlSpellingOf(inner) + "[]";
  if (name == "Decimal128") return fmt::format("DECIMAL({})", inner);
  if (name == "Timestamp") return TimestampSpelling(inner);
  if (const size_t comma = inner.find(','); name == "Map" && comma != std::string_view::npos) {
    return fmt::format("MAP({}, {})", SqlSpellingOf(inner.substr(0, comma)),
                       SqlSpellingOf(inner.substr(comma + 1)));
  }
  return std::string(type);
}

}  // namespace

std::vector<ColumnSpec> ParseColumnSpecs(const Setting& columns) {
  std::vector<ColumnSpec> specs;
  for (const Setting& column : columns.Expect(Setting::kList)) {
    column.ExpectKeys(
        "name type data_type nullable description metadata embeddings full_text_search");
    ColumnSpec spec{.name = column.Require("name").Text(),
                    .sql_type = SqlSpellingOf(column.Either("type", "data_type").Text()),
                    .nullable = column["nullable"].Bool(true)};
    if (!spec.sql_type.empty() || !spec.nullable) specs.push_back(std::move(spec));
  }
  return specs;
}

}  // namespace hayfork
