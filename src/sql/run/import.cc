#include <arrow/type.h>
#include <fmt/ranges.h>

#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "core/storage/file_format.h"
#include "core/text/column_order.h"
#include "sql/keywords.h"
#include "sql/rewrite/reader_call.h"
#include "sql/rewrite/typed_values.h"
#include "sql/run/statements.h"
#include "sql/text/text_options.h"
#include "sql/text/text_table.h"

namespace hayfork {
namespace {

using ImportOptions = std::map<std::string, ReaderArgument>;

/// Takes the option FORMAT out, or else goes by the name's ending. An unknown one means CSV.
arrow::Result<std::string> TakeImportFormat(const std::string& path, ImportOptions& options) {
  std::string format;
  if (const auto given = options.extract("format")) {
    ARROW_ASSIGN_OR_RAISE(format, given.mapped().One());
    format = AsciiLower(format);
  } else {
    ARROW_ASSIGN_OR_RAISE(const NamedFormat named,
                          FormatNamedBy(path, "COPY FROM reads CSV, JSON and Parquet"));
    format = path.ends_with('/') ? "parquet" : named.format;
  }
  if (format == "jsonl" || format == "ndjson") return "json";
  if (format.empty() || format == "tsv" || format == "txt") return "csv";
  if (format == "csv" || format == "json" || format == "parquet") return format;
  return Invalid("COPY FROM reads CSV, JSON and Parquet, not {}", format);
}

/// Sets the query of `insert`, and puts its columns into the order of the file's.
arrow::Status ReadParquetInto(Engine& engine, const ExecutionPtr& execution,
                              const std::string& path, const ImportOptions& options,
                              ast::Insert& insert) {
  insert.query = "SELECT * FROM read_parquet(" + Quote(path, '\'');
  for (const auto& [name, value] : options) {
    insert.query += fmt::format(", {} = {}", QuoteIfNeeded(name), value.ToSql());
  }
  insert.query += ')';
  ARROW_ASSIGN_OR_RAISE(const auto file, engine.duck.Columns(execution, insert.query));
  // INSERT reports another number of columns.
  if (file->num_fields() != std::ssize(insert.columns)) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto places,
                        At(path, PlaceAmongTargets(file->field_names(), insert.columns)));
  const std::vector<std::string> targets = insert.columns;
  for (size_t i = 0; i < places.size(); ++i) insert.columns[i] = targets[places[i]];
  return arrow::Status::OK();
}

/// Text is parsed as the columns' types, and never as guessed ones, which could drop digits.
arrow::Result<TextSource> ImportedText(const std::string& path, bool is_json, ImportOptions options,
                                       const arrow::Schema& table, std::span<const int> columns) {
  TextSource source = TextSourceFor({path}, is_json);
  source.is_read_once = true;
  source.csv.place = CsvOptions::kCopy;
  for (const int column : columns) {
    const arrow::Field& field = *table.field(column);
    const std::string type = SqlTypeName(*field.type());
    // The JSON reader would take a blob's escapes for its bytes. The cast from text does not.
    source.csv.targets.push_back(
        CsvTarget::Of(field.name(), is_json ? WithTypeAsText(type, "BLOB") : type));
    source.csv.targets.back().nullable = field.nullable();
  }
  options.emplace("hive_partitioning", ReaderArgument{.values = {"false"}});
  if (is_json) options.emplace("records", ReaderArgument{.values = {"true"}});
  for (const auto& [name, value] : options) {
    ARROW_RETURN_NOT_OK(
        At(fmt::format("option \"{}\"", name), ApplyTextOption(name, value, source)));
  }
  return source;
}

}  // namespace

arrow::Result<int64_t> RunStatement(Engine& engine, const ExecutionPtr& execution,
                                    const ast::Import& import) {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution->catalog().GetTable(import.table));
  const TableDefinition& table = *entry->table()->definition();
  ast::Insert insert{.table = import.table, .columns = import.columns};
  if (insert.columns.empty()) insert.columns = table.schema->field_names();
  ARROW_ASSIGN_OR_RAISE(const auto columns, AtTable(import.table, table.Columns(insert.columns)));

  ARROW_ASSIGN_OR_RAISE(const ReaderArgument given, EvaluateArgument(*execution, import.path));
  ARROW_ASSIGN_OR_RAISE(const std::string path, At("the file's name", given.One()));
  ImportOptions options;
  for (const auto& [name, written] : import.options) {
    ARROW_ASSIGN_OR_RAISE(options[name], At(fmt::format("option \"{}\"", name),
                                            EvaluateArgument(*execution, written)));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string format, TakeImportFormat(path, options));
  if (format == "parquet") {
    ARROW_ASSIGN_OR_RAISE(const std::string file, execution->sources().RereadablePath(path));
    ARROW_RETURN_NOT_OK(
        AtTable(import.table, ReadParquetInto(engine, execution, file, options, insert)));
    return RunStatement(engine, execution, insert);
  }
  ARROW_ASSIGN_OR_RAISE(TextSource source, ImportedText(path, format == "json", std::move(options),
                                                        *table.schema, columns));
  ARROW_ASSIGN_OR_RAISE(const auto text,
                        AtTable(import.table, execution->sources().OpenText(std::move(source))));
  insert.query = "SELECT * FROM " + text->from;
  arrow::Result<int64_t> rows = RunStatement(engine, execution, insert);
  ARROW_RETURN_NOT_OK(text->WithOriginalPaths(rows.status()));
  return rows;
}

}  // namespace hayfork
