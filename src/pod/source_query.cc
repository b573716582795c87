#include "pod/source_query.h"

#include <algorithm>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/names.h"
#include "pod/csv_check.h"
#include "pod/faithful_csv.h"
#include "predicate/sql_type.h"

namespace hayfork {
namespace {

std::string Literal(std::string_view text) { return Quote(text, '\''); }
std::string Literal(char c) { return Quote({&c, 1}, '\''); }

/// A pattern that matches only this file.
std::string FilePattern(const std::string& path) {
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return Literal(pattern);
}

std::string CompressionOption(const DatasetFiles& source, const std::vector<FileInfo>& files) {
  const FileCompression first = source.CompressionOf(files.front());
  const auto same = [&](const FileInfo& file) { return source.CompressionOf(file) == first; };
  if (!std::ranges::all_of(files, same)) return "compression = 'auto'";
  if (first == FileCompression::kNone) return "compression = 'uncompressed'";
  return first == FileCompression::kGzip ? "compression = 'gzip'" : "compression = 'zstd'";
}

/// Checks `files`, and drops those without a row, to which DuckDB would give a column. `all`
/// gets what they have between them.
arrow::Result<std::string> CsvOptions(const DatasetFiles& source, std::vector<FileInfo>& files,
                                      CsvShape& all) {
  constexpr int64_t kUsualRowLimit = 2'000'000;
  std::vector<FileInfo> filled;
  for (const FileInfo& file : files) {
    ARROW_ASSIGN_OR_RAISE(const CsvShape shape, CheckCsv(source, file));
    if (shape.rows == 0) continue;
    if (!filled.empty() && shape.leading_blank_lines != all.leading_blank_lines) {
      return Invalid("\"{}\" and \"{}\" start with different numbers of blank lines; remove them",
                     filled.front().path, file.path);
    }
    filled.push_back(file);
    all.leading_blank_lines = shape.leading_blank_lines;
    all.longest_row_bytes = std::max(all.longest_row_bytes, shape.longest_row_bytes);
    all.mixed_line_ends |= shape.mixed_line_ends;
    all.has_short_dates |= shape.has_short_dates;
    all.has_quoted_empties |= shape.has_quoted_empties;
    all.has_long_integers |= shape.has_long_integers;
  }
  files = std::move(filled);
  const CsvDialect& csv = source.spec.csv;
  return fmt::format(
      "header = {}, delim = {}, quote = {}, escape = {}, skip = {}, comment = '', "
      "strict_mode = {}, null_padding = false, max_line_size = {}, sample_size = -1, {}",
      csv.has_header, Literal(CsvDelimiter(source)), Literal(csv.quote),
      Literal(csv.escape.value_or(csv.quote)), all.leading_blank_lines, !all.mixed_line_ends,
      std::max(kUsualRowLimit, 2 * all.longest_row_bytes),
      all.has_short_dates ? "auto_type_candidates = ['BOOLEAN', 'BIGINT', 'HUGEINT', 'DOUBLE']"
                          : "dateformat = '%Y-%m-%d'");
}

std::string JsonOptions(const DatasetFiles& source) {
  // Dates are left as text, by formats that nothing matches: DuckDB would take "01-02-03" for one.
  return fmt::format(
      "format = '{}', records = true, sample_size = -1, maximum_sample_files = -1, "
      "field_appearance_threshold = 0, map_inference_threshold = -1, "
      "dateformat = '%Y (no date)', timestampformat = '%Y (no time)'",
      source.format == FileFormat::kJsonl ? "newline_delimited" : "auto");
}

/// The options that add the partition columns, with the types that an accelerated Parquet dataset
/// gives them.
arrow::Result<std::string> PartitionOptions(const DatasetFiles& source) {
  ARROW_ASSIGN_OR_RAISE(const auto partitions, source.Partitions());
  if (partitions.empty()) return "hive_partitioning = false";
  std::vector<std::string> types;
  types.reserve(partitions.size());
  for (const PartitionColumn& partition : partitions) {
    types.push_back(fmt::format("{}: {}", Literal(partition.field->name()),
                                Literal(SqlTypeName(*partition.field->type()))));
  }
  return fmt::format("hive_partitioning = true, hive_types = {{{}}}", fmt::join(types, ", "));
}

}  // namespace

arrow::Result<std::string> SourceQuery(const DatasetFiles& source, Session& session) {
  std::vector<FileInfo> files = source.files;
  ARROW_ASSIGN_OR_RAISE(std::string options, PartitionOptions(source));
  std::erase_if(files, [](const FileInfo& file) { return file.size == 0; });
  const bool is_csv = source.format == FileFormat::kCsv || source.format == FileFormat::kTsv;
  CsvShape shape;
  ARROW_ASSIGN_OR_RAISE(const std::string own,
                        is_csv ? CsvOptions(source, files, shape) : JsonOptions(source));
  if (files.empty()) return Invalid("\"{}\" is empty, so its columns are unknown", source.root);
  options += fmt::format(", {}, {}", own, CompressionOption(source, files));
  std::vector<std::string> patterns;
  patterns.reserve(files.size());
  for (const FileInfo& file : files) patterns.push_back(FilePattern(file.path));
  const std::string arguments = fmt::format("[{}], union_by_name = {}, {}",
                                            fmt::join(patterns, ", "), files.size() > 1, options);
  if (shape.has_quoted_empties || shape.has_long_integers) {
    return At(source.root, FaithfulCsvQuery(arguments, session));
  }
  return fmt::format("SELECT * FROM {}({})", is_csv ? "read_csv" : "read_json", arguments);
}

}  // namespace hayfork
