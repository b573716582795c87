#include "sql/run/import.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/names.h"
#include "predicate/sql_type.h"
#include "sql/keywords.h"
#include "sql/lexer.h"
#include "sql/run/writes.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

/// The text of a string, a parameter or a bare number or word; nothing for any other expression.
std::optional<std::string> PlainText(const Execution& execution, const std::string& written) {
  const Token token = Lexer(written).Next();
  if (token.text.size() != written.size() || token.kind == Token::kOtherString) return std::nullopt;
  return token.kind == Token::kParameter ? execution.TextOf(token) : token.Unquoted();
}

/// By the name's ending. As in DuckDB, an unknown one means CSV.
std::string FormatOfPath(std::string_view path) {
  if (AsciiLower(path).ends_with(".parquet") || path.ends_with('/')) return "parquet";
  const std::optional<TextSource> text = TextSourceNamed(path);
  return text && text->is_json ? "json" : "csv";
}

CsvTarget TargetOf(const arrow::Field& field) {
  const arrow::Type::type id = field.type()->id();
  CsvTarget target{field.name(), SqlTypeName(*field.type()), CsvTarget::kOther, field.nullable()};
  if (target.sql_type == "VARCHAR" || target.sql_type == "BLOB") target.kind = CsvTarget::kText;
  if (arrow::is_numeric(id) || arrow::is_decimal(id) || target.sql_type.ends_with("HUGEINT")) {
    target.kind = CsvTarget::kNumber;
  }
  if (arrow::is_date(id) || arrow::is_time(id) || id == arrow::Type::TIMESTAMP) {
    target.kind = CsvTarget::kTime;
  }
  return target;
}

/// The JSON reader would take a blob's escapes for its bytes. The cast from text does not.
std::string WithBlobsAsText(const std::string& type) {
  std::string written;
  const char* copied = type.data();
  for (const Token& token : Tokenize(type)) {
    if (!token.Is("BLOB")) continue;
    written.append(copied, token.text.data()).append("VARCHAR");
    copied = token.text.data() + token.text.size();
  }
  return written.append(copied, type.data() + type.size());
}

/// Text is parsed as the columns' types, and never as guessed ones, which could drop digits.
std::string ColumnTypes(const TableDefinition& table, const std::vector<int>& columns,
                        bool for_json) {
  std::vector<std::string> entries;
  for (const int column : columns) {
    const arrow::Field& field = *table.schema->field(column);
    const std::string type = SqlTypeName(*field.type());
    entries.push_back(Quote(field.name(), '\'') + ": " +
                      Quote(for_json ? WithBlobsAsText(type) : type, '\''));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

/// As DuckDB's readers take them, each after a comma.
std::string ReaderOptions(const ast::Import& import, std::string_view format,
                          const TableDefinition& table, const std::vector<int>& columns) {
  std::map<std::string, std::string> options;
  for (const auto& [name, value] : import.options) {
    if (name == "encoding" && format == "json") continue;
    if (name == "array") {
      options["format"] = value == "true" || SameName(value, "'true'") ? "'array'" : "'auto'";
    } else {
      options[name == "delimiter" ? "delim" : name == "null" ? "nullstr" : name] = value;
    }
  }
  if (format != "parquet") {
    options["columns"] = ColumnTypes(table, columns, format == "json");
    options.emplace("hive_partitioning", "false");
  }
  // COPY TO writes the empty string in quotes, and NULL without.
  if (format == "csv") options.emplace("allow_quoted_nulls", "false");
  if (format == "json") options.emplace("records", "'true'");
  std::string text;
  for (const auto& [name, value] : options) {
    text += fmt::format(", {} = {}", QuoteIfNeeded(name), value);
  }
  return text;
}

/// Null where the file or an option is left to DuckDB.
arrow::Result<std::shared_ptr<const TextTable>> OpenImport(Execution& execution,
                                                           const ast::Import& import,
                                                           TextSource source) {
  if (import.options.contains("compression") && source.is_json) return nullptr;
  for (const auto& [name, written] : import.options) {
    if ((source.is_json && name != "encoding") || name == "compression") continue;
    const std::optional<std::string> value = PlainText(execution, written);
    if (!value || !source.csv.Set(name, *value).ok()) return nullptr;
  }
  return execution.OpenText(source);
}

}  // namespace

arrow::Result<int64_t> RunImport(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Import& import) {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution->catalog().GetTable(import.table));
  const TableDefinition& table = *entry->table->definition();
  ast::Insert insert{.table = import.table, .columns = import.columns};
  if (insert.columns.empty()) insert.columns = table.schema->field_names();
  ARROW_ASSIGN_OR_RAISE(const auto columns, AtTable(import.table, table.Columns(insert.columns)));

  ARROW_ASSIGN_OR_RAISE(const std::string path,
                        execution->RereadablePath(PlainText(*execution, import.path).value_or("")));
  std::string format = import.format.empty() ? FormatOfPath(path) : import.format;
  if (format == "jsonl" || format == "ndjson") format = "json";
  if (format != "csv" && format != "json" && format != "parquet") {
    return Invalid("COPY FROM reads CSV, JSON and Parquet, not {}", format);
  }
  const std::string options = ReaderOptions(import, format, table, columns);
  std::shared_ptr<const TextTable> text;
  if (format != "parquet") {
    TextSource source = TextSourceNamed(path).value_or(TextSource{.paths = {path}});
    source.is_json = format == "json";
    source.json_dates = false;
    source.is_read_once = true;
    source.reader_options = source.is_json ? options : ", hive_partitioning = false";
    source.csv.place = CsvOptions::kCopy;
    for (const int column : columns) {
      source.csv.targets.push_back(TargetOf(*table.schema->field(column)));
    }
    ARROW_ASSIGN_OR_RAISE(text, AtTable(import.table, OpenImport(*execution, import, source)));
  }
  if (text && text->is_empty) {
    const std::vector<std::string_view> nulls(columns.size(), "NULL");
    insert.query = fmt::format("SELECT {} WHERE false", fmt::join(nulls, ", "));
  } else {
    insert.query = text ? "SELECT * FROM " + text->from
                        : fmt::format("SELECT * FROM read_{}({}{})", format, import.path, options);
  }
  arrow::Result<int64_t> rows = RunInsert(engine, execution, insert);
  if (text) ARROW_RETURN_NOT_OK(text->WithOriginalPaths(rows.status()));
  return rows;
}

}  // namespace hayfork
