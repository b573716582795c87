#include "sql/text/text_options.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "core/base/error.h"
#include "sql/keywords.h"

namespace hayfork {
namespace {

bool IsOptionOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

void PassToReader(std::string_view name, const ReaderArgument& value, TextSource& source) {
  source.reader_options +=
      fmt::format(", {} = {}", QuoteIfNeeded(std::string(name)), value.ToSql());
}

/// A list gives columns without names.
std::vector<CsvTarget> TypedColumns(const ReaderArgument& value) {
  std::vector<CsvTarget> columns;
  for (size_t i = 0; i < value.values.size(); ++i) {
    columns.push_back(CsvTarget::Of(value.keys.empty() ? "" : value.keys[i], value.values[i]));
  }
  return columns;
}

arrow::Status ApplyJsonOption(const std::string& name, const ReaderArgument& value,
                              TextSource& source) {
  if (name == "encoding") {
    ARROW_ASSIGN_OR_RAISE(const std::string encoding, value.One());
    return source.csv.Set(name, encoding);
  }
  if (name == "array") {
    ARROW_ASSIGN_OR_RAISE(const bool is_array, value.Flag());
    if (is_array) source.reader_options += ", format = 'array'";
    return arrow::Status::OK();
  }
  if (name == "ignore_errors") ARROW_RETURN_NOT_OK(value.Flag().Value(&source.csv.ignore_errors));
  // DuckDB's reader parses the files in any case, so it honours or refuses the rest.
  if (name == "auto_detect") return value.Flag().status();
  PassToReader(name == "date_format"        ? "dateformat"
               : name == "timestamp_format" ? "timestampformat"
                                            : name,
               value, source);
  return arrow::Status::OK();
}

arrow::Status ApplyCsvOption(const std::string& name, const ReaderArgument& value,
                             TextSource& source) {
  CsvOptions& csv = source.csv;
  // These tune DuckDB's reader, or let it accept files that are accepted here anyway.
  if (IsOptionOf(name, {"files_to_sniff", "buffer_size", "parallel", "max_line_size",
                        "maximum_line_size", "new_line", "strict_mode"})) {
    return value.One().status();
  }
  if (name == "auto_detect") return value.Flag().Value(&csv.detects_layout);
  if (IsOptionOf(name, {"names", "column_names"})) {
    if (value.shape != ReaderArgument::kList) return Invalid("expected a list of names");
    csv.names = value.values;
    return arrow::Status::OK();
  }
  if (IsOptionOf(name, {"types", "dtypes", "column_types"})) {
    if (value.shape == ReaderArgument::kOne) return Invalid("expected a list or a struct of types");
    csv.types = TypedColumns(value);
    return arrow::Status::OK();
  }
  if (IsOptionOf(name, {"nullstr", "null"}) && !value.values.empty()) {
    csv.more_nulls.assign(value.values.begin() + 1, value.values.end());
    return csv.Set(name, value.values.front());
  }
  if (!CsvOptions::Has(name)) return UnsupportedOption("read_csv");
  ARROW_ASSIGN_OR_RAISE(const std::string text, value.One());
  ARROW_RETURN_NOT_OK(csv.Set(name, text));
  // The reader is the one to meet a value that does not fit a declared type.
  if (name == "ignore_errors") PassToReader(name, value, source);
  return arrow::Status::OK();
}

}  // namespace

arrow::Status ApplyTextOption(const std::string& name, const ReaderArgument& value,
                              TextSource& source) {
  source.csv.given += fmt::format("{}={},", name, value.ToSql());
  // Types come from all rows of all files, columns are always united by name, and a file's first
  // bytes tell its compression.
  if (IsOptionOf(name, {"sample_size", "maximum_sample_files", "union_by_name", "compression"})) {
    return value.One().status();
  }
  if (IsOptionOf(name, {"hive_partitioning", "hive_types", "hive_types_autocast"})) {
    PassToReader(name, value, source);
    return arrow::Status::OK();
  }
  if (name == "columns") {
    if (source.csv.place == CsvOptions::kCopy) return Invalid("COPY takes the table's columns");
    if (value.keys.empty()) return Invalid("expected {{'column': 'TYPE'}}");
    source.csv.targets = TypedColumns(value);
    return arrow::Status::OK();
  }
  return (source.is_json ? ApplyJsonOption : ApplyCsvOption)(name, value, source);
}

}  // namespace hayfork
