#include "sql/text/text_options.h"

#include <algorithm>

#include "core/base/error.h"
#include "sql/keywords.h"
#include "sql/lexer.h"

namespace hayfork {
namespace {

/// Pairs each alias of an option with its usual name.
constexpr std::pair<std::string_view, std::string_view> kOptionAliases[] = {
    {"delim", "delimiter"},
    {"sep", "delimiter"},
    {"separator", "delimiter"},
    {"null", "nullstr"},
    {"column_names", "names"},
    {"dtypes", "types"},
    {"column_types", "types"},
    {"date_format", "dateformat"},
    {"timestamp_format", "timestampformat"}};

bool IsOptionOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

arrow::Status PassToReader(std::string_view name, const ReaderArgument& value, TextSource& source) {
  source.reader_options += fmt::format(", {} = {}", QuoteIfNeeded(name), value.ToSql());
  return arrow::Status::OK();
}

/// Reads a struct of types by the columns' names, or a list of types, whose columns have no names.
std::vector<CsvTarget> TypedColumns(const ReaderArgument& value) {
  std::vector<CsvTarget> columns;
  columns.reserve(value.values.size());
  for (size_t i = 0; i < value.values.size(); ++i) {
    columns.push_back(CsvTarget::Of(value.keys.empty() ? "" : value.keys[i], value.values[i]));
  }
  return columns;
}

/// Reads one character, or NUL for the empty string. A tab may be written `\t`.
arrow::Result<char> OptionCharacter(const ReaderArgument& value) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, value.One());
  if (text == "\\t") return '\t';
  if (text.size() <= 1 && text != "\n" && text != "\r") return text[0];
  return Invalid("expected one ASCII character");
}

arrow::Status SetDelimiter(const ReaderArgument& value, CsvOptions& options) {
  ARROW_ASSIGN_OR_RAISE(std::string text, value.One());
  if (text == "\\t") text = "\t";
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos) {
    return Invalid("expected one ASCII character or several, without a line break");
  }
  options.delimiter = text.front();
  options.delimiter_rest = text.substr(1);
  return arrow::Status::OK();
}

/// Of a format such as `%d/%m/%Y`, only the order and the year's length count, so that a time may
/// follow the date. Any other format must match as it stands.
arrow::Status SetDateFormat(const ReaderArgument& value, CsvOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const std::string given, value.One());
  std::string format = given;
  const size_t marks =
      std::erase_if(format, [](char c) { return c == '-' || c == '/' || c == '.'; });
  const bool short_years = format.find('y') != std::string::npos;
  std::ranges::replace(format, 'y', 'Y');
  std::optional<DateOrder> order;
  if (format == "%Y%m%d") order = DateOrder::kYearFirst;
  if (format == "%d%m%Y" || format == "%d%b%Y") order = DateOrder::kDayFirst;
  if (format == "%m%d%Y") order = DateOrder::kMonthFirst;
  if (!order || marks < 2) return CheckTimeFormat(options.time_formats[0] = given);
  options.date_order = order;
  options.short_years = short_years;
  return arrow::Status::OK();
}

arrow::Status ApplyJsonOption(std::string_view name, const ReaderArgument& value,
                              TextSource& source) {
  if (name == "auto_detect") return value.Flag().status();
  if (name == "array") {
    ARROW_ASSIGN_OR_RAISE(const bool is_array, value.Flag());
    if (is_array) source.reader_options += ", format = 'array'";
    return arrow::Status::OK();
  }
  // DuckDB's reader parses the files in any case, so it honours or refuses the rest.
  return PassToReader(name, value, source);
}

arrow::Status ApplyCsvOption(std::string_view name, const ReaderArgument& value, CsvOptions& csv) {
  // These tune DuckDB's reader, or let it accept files that are accepted here anyway.
  if (IsOptionOf(name, {"files_to_sniff", "buffer_size", "parallel", "max_line_size",
                        "maximum_line_size", "new_line", "strict_mode"})) {
    return value.One().status();
  }
  if (name == "auto_detect") return value.Flag().Value(&csv.detects_layout);
  if (name == "header") return value.Flag().Value(&csv.header);
  if (name == "all_varchar") return value.Flag().Value(&csv.all_varchar);
  if (name == "null_padding") return value.Flag().Value(&csv.null_padding);
  if (name == "allow_quoted_nulls") return value.Flag().Value(&csv.allow_quoted_nulls);
  if (name == "comment") return OptionCharacter(value).Value(&csv.comment);
  if (name == "quote") return OptionCharacter(value).Value(&csv.quote);
  if (name == "escape") return OptionCharacter(value).Value(&csv.escape);
  if (name == "delimiter") return SetDelimiter(value, csv);
  if (name == "dateformat") return SetDateFormat(value, csv);
  if (name == "timestampformat") {
    ARROW_ASSIGN_OR_RAISE(csv.time_formats[1], value.One());
    return CheckTimeFormat(csv.time_formats[1]);
  }
  if (name == "names") {
    if (value.shape != ReaderArgument::kList) return Invalid("expected a list of names");
    csv.names = value.values;
  } else if (name == "types") {
    if (value.shape == ReaderArgument::kOne) return Invalid("expected a list or a struct of types");
    csv.types = TypedColumns(value);
  } else if (name == "nullstr") {
    if (value.values.empty()) return Invalid("expected at least one text");
    csv.nullstr = value.values.front();
    csv.more_nulls.assign(value.values.begin() + 1, value.values.end());
  } else if (name == "decimal_separator" || name == "thousands") {
    ARROW_ASSIGN_OR_RAISE(const std::string mark, value.One());
    if (mark != "." && mark != ",") return Invalid("expected a point or a comma");
    csv.decimal_separator = (mark == ".") == (name == "thousands") ? ',' : '.';
  } else if (name == "skip") {
    ARROW_ASSIGN_OR_RAISE(const std::string lines, value.One());
    csv.skip = ParseWholeNumber(lines);
    if (!csv.skip || *csv.skip < 0) return Invalid("expected a number of lines");
  } else {
    return UnsupportedOption("read_csv");
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Status ApplyTextOption(std::string_view name, const ReaderArgument& value,
                              TextSource& source) {
  CsvOptions& csv = source.csv;
  for (const auto& [alias, usual] : kOptionAliases) {
    if (name == alias) name = usual;
  }
  csv.given += fmt::format("{}={},", name, value.ToSql());
  // Types come from all rows of all files, columns are always united by name, and a file's first
  // bytes tell its compression.
  if (IsOptionOf(name, {"sample_size", "maximum_sample_files", "union_by_name", "compression"})) {
    return value.One().status();
  }
  if (IsOptionOf(name, {"hive_partitioning", "hive_types", "hive_types_autocast"})) {
    return PassToReader(name, value, source);
  }
  if (name == "ignore_errors") {
    ARROW_ASSIGN_OR_RAISE(csv.ignore_errors, value.Flag());
    // The reader is the one to meet a value that does not fit a declared type.
    return PassToReader(name, value, source);
  }
  if (name == "encoding") {
    ARROW_ASSIGN_OR_RAISE(csv.encoding, value.One());
    return TextDecoder::Make(csv.encoding).status();
  }
  if (name == "columns") {
    if (csv.place == CsvOptions::kCopy) return Invalid("COPY takes the table's columns");
    if (value.keys.empty()) return Invalid("expected {{'column': 'TYPE'}}");
    csv.targets = TypedColumns(value);
    return arrow::Status::OK();
  }
  return source.is_json ? ApplyJsonOption(name, value, source) : ApplyCsvOption(name, value, csv);
}

}  // namespace hayfork
