#include "sql/text/text_table.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/storage/glob.h"
#include "core/storage/path.h"
#include "core/text/csv_table.h"
#include "sql/text/json_table.h"
#include "sql/text/reader_sql.h"

namespace hayfork {
namespace {

std::string CharacterLiteral(char c) { return TextLiteral({&c, c == '\0' ? 0U : 1U}); }

/// Returns the ending of a name, such as `.csv`, in lower case and without `.gz` or `.zst`.
std::string TextEnding(std::string_view path) {
  std::string name = AsciiLower(path);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.resize(name.rfind('.'));
  return name.substr(std::min(name.rfind('.'), name.size()));
}

/// Lists the files that match `pattern`, whose first `start` bytes name a folder. The paths are
/// sorted, and spell that folder as the pattern does.
arrow::Result<std::vector<FileInfo>> MatchFiles(const std::string& pattern, size_t start,
                                                bool bookkeeping, IoCounters& counters) {
  ARROW_ASSIGN_OR_RAISE(const auto folder,
                        NormalizePath(start > 0 ? pattern.substr(0, start) : "."));
  ARROW_ASSIGN_OR_RAISE(const Glob glob, Glob::Parse(pattern.substr(start), bookkeeping));
  const auto skip = [&](std::string_view path, FileInfo::Type type) {
    return !glob.Matches(path, type);
  };
  ARROW_ASSIGN_OR_RAISE(auto files, LocalFileSystem().List(folder, skip, counters));
  const size_t listed = JoinPath(folder, "").size();
  for (FileInfo& file : files) file.path.replace(0, listed, pattern, 0, start);
  std::ranges::sort(files, {}, &FileInfo::path);
  return files;
}

/// Lists the files under a folder that are named as CSV or as JSON. If there are none, as in a
/// folder that Hive wrote, it lists those that end in `.txt` or have no ending.
arrow::Result<std::vector<FileInfo>> ListTextFolder(std::string folder, bool is_json,
                                                    IoCounters& counters) {
  if (!folder.ends_with('/')) folder += '/';
  ARROW_ASSIGN_OR_RAISE(auto files,
                        MatchFiles(folder + "**", folder.size(), /*bookkeeping=*/false, counters));
  std::vector<FileInfo> named;
  std::vector<FileInfo> plain;
  for (FileInfo& file : files) {
    const std::optional<TextSource> source = TextSourceNamed(file.path);
    if (source ? source->csv.is_list : TextEnding(BaseName(file.path)).empty()) {
      plain.push_back(std::move(file));
    } else if (source && source->is_json == is_json) {
      named.push_back(std::move(file));
    }
  }
  return named.empty() ? plain : named;
}

arrow::Result<std::vector<FileInfo>> ListTextPath(std::string path, const TextSource& source,
                                                  IoCounters& counters) {
  if (path.starts_with("~/") || path.starts_with("file://")) {
    ARROW_ASSIGN_OR_RAISE(path, NormalizePath(path));
  }
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) {
    ARROW_ASSIGN_OR_RAISE(FileInfo file, LocalFileSystem().Stat(path, counters));
    return std::vector{std::move(file)};
  }
  if (source.is_dataset) return NotFound(fmt::format("the file \"{}\" is gone", path));
  if (!SchemeOf(path).empty()) {
    return NotFound(fmt::format(
        "only local CSV and JSON files are read in place; load \"{}\" through a pod", path));
  }
  arrow::Result<std::vector<FileInfo>> files = std::vector<FileInfo>();
  if (std::filesystem::is_directory(path, error)) {
    files = ListTextFolder(path, source.is_json, counters);
  } else if (HasWildcard(path)) {
    // As in DuckDB, a glob passes over no name for how it starts.
    const size_t start = path.rfind('/', path.find_first_of("*?[")) + 1;
    files = MatchFiles(path, start, /*bookkeeping=*/true, counters);
  }
  if (files.ok() ? !files->empty() : !IsNotFound(files.status())) return files;
  return NotFound(fmt::format("no file matches \"{}\"", path));
}

std::string CsvCall(const CsvTable& csv, std::span<const CsvTable::File> files,
                    const TextSource& source, std::string_view more) {
  constexpr int64_t kUsualRowBytes = 2'000'000;
  std::vector<std::string> patterns;
  for (const CsvTable::File& file : files) patterns.push_back(FilePattern(file.path));
  const CsvTable::File& file = files.front();
  std::vector<CsvTarget> columns;
  columns.reserve(file.columns.size());
  for (const size_t place : file.columns) columns.push_back(csv.columns[place]);
  return fmt::format(
      "{12}read_csv([{0}], auto_detect = false, {1}, header = {2}, delim = {3}, "
      "quote = {4}, escape = {4}, new_line = '{5}', nullstr = {6}, allow_quoted_nulls = {11}, "
      "compression = '{7}', max_line_size = {8}{9}{10})",
      fmt::join(patterns, ", "), ColumnsOption(columns), file.has_header,
      CharacterLiteral(file.dialect.delimiter), CharacterLiteral(file.dialect.quote),
      file.crlf ? "\\r\\n" : "\\n",
      TextLiteral(file.is_copy ? "" : source.csv.nullstr.value_or("")), file.compression,
      std::max(kUsualRowBytes, csv.longest_row_bytes + kLineEndBytes), source.reader_options, more,
      !file.is_copy && source.csv.has_quoted_nulls(), kDuckReaders);
}

/// Calls the reader once for each sequence of alike files, with `more` options.
std::string CsvFrom(const CsvTable& csv, const TextSource& source, std::string_view more) {
  std::vector<std::string> calls;
  for (auto first = csv.files.begin(); first != csv.files.end();) {
    const auto end = std::find_if_not(first, csv.files.end(), std::bind_front(AreAlike, *first));
    calls.push_back(CsvCall(csv, {first, end}, source, more));
    first = end;
  }
  if (calls.size() == 1) return calls.front();
  return fmt::format("(FROM {})", fmt::join(calls, " UNION ALL BY NAME FROM "));
}

arrow::Status DescribeCsv(std::span<const FileInfo> files, const TextSource& source,
                          const ReadContext& context, TextTable& table) {
  ARROW_ASSIGN_OR_RAISE(CsvTable csv, SurveyCsv(files, source.csv, table.copies, context));
  table.warnings = std::move(csv.warnings);
  table.is_empty = csv.files.empty();
  if (table.is_empty) return arrow::Status::OK();
  table.copy_remark = " (its lines counted from the first row of values)";
  table.from = CsvFrom(csv, source, "");
  const auto is_filename = [&](const auto& column) {
    return SameName(column.name, source.filename_column);
  };
  if (std::ranges::none_of(csv.columns, is_filename)) {
    table.from_with_filename =
        CsvFrom(csv, source, ", filename = " + TextLiteral(source.filename_column));
  }
  return arrow::Status::OK();
}

/// Makes the table's `column` of file names give the originals in place of their copies.
void NameOriginals(const std::string& column, TextTable& table) {
  if (table.copies.empty() || table.from_with_filename.empty()) return;
  std::vector<std::string> entries;
  entries.reserve(table.copies.paths().size());
  for (const auto& [copy, original] : table.copies.paths()) {
    entries.push_back(TextLiteral(copy) + ": " + TextLiteral(original));
  }
  table.from_with_filename =
      fmt::format("(SELECT * REPLACE (coalesce(MAP {{{0}}}[{1}], {1}) AS {1}) FROM {2})",
                  fmt::join(entries, ", "), Quote(column, '"'), table.from_with_filename);
}

/// Returns a subquery without rows, which stands for files that have no line.
std::string NoRowsOf(std::span<const CsvTarget> targets) {
  std::vector<std::string> columns;
  for (const CsvTarget& target : targets) {
    columns.push_back(
        fmt::format("CAST(NULL AS {}) AS {}", target.sql_type, Quote(target.name, '"')));
  }
  if (columns.empty()) columns.emplace_back("NULL::VARCHAR AS column0");
  return fmt::format("(SELECT {} WHERE false)", fmt::join(columns, ", "));
}

/// Whether the file was modified so long ago that another change would alter its times.
bool IsSettled(const FileInfo& file) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(file.modified_ns) < now - std::chrono::seconds(2);
}

}  // namespace

std::string TextSource::Key() const {
  return fmt::format("text {} {} {} {} {} {} {} {} {}\n{}", is_json, json_dates, is_dataset,
                     csv.tabs_first, csv.is_list, filename_column, csv.targets.size(), csv.given,
                     reader_options, fmt::join(paths, std::string_view("\0", 1)));
}

std::optional<TextSource> TextSourceNamed(std::string_view path) {
  const std::string ending = TextEnding(path);
  const bool is_json = ending == ".json" || ending == ".jsonl" || ending == ".ndjson";
  if (!is_json && ending != ".csv" && ending != ".tsv" && ending != ".txt") return std::nullopt;
  return TextSourceFor({std::string(path)}, is_json);
}

TextSource TextSourceFor(std::vector<std::string> paths, bool is_json) {
  TextSource source{.paths = std::move(paths), .is_json = is_json};
  const auto all_end_in = [&](std::string_view ending) {
    return std::ranges::all_of(source.paths,
                               [&](const std::string& path) { return TextEnding(path) == ending; });
  };
  source.csv.tabs_first = all_end_in(".tsv");
  source.csv.is_list = all_end_in(".txt");
  return source;
}

arrow::Status TextTable::WithOriginalPaths(const arrow::Status& status) const {
  std::string message = status.message();
  // The advice that follows is about options which are settled here.
  const size_t advice = message.find("\n\nColumn ");
  if (const size_t file = message.rfind("\n  file = ");
      advice < file && file != std::string::npos) {
    const size_t start = message.find('=', file) + 2;
    message = fmt::format("{}: {}", message.substr(start, message.find('\n', start) - start),
                          message.substr(0, advice));
  }
  for (const auto& [copy, original] : copies.paths())
    boost::replace_all(message, copy, original + copy_remark);
  return status.ok() ? status : status.WithMessage(message);
}

arrow::Result<std::shared_ptr<const TextTable>> OpenTextTable(const TextSource& source,
                                                              const ReadContext& context,
                                                              const AskDuck& ask) {
  constexpr size_t kMostWarnings = 20;
  std::vector<FileInfo> files;
  for (const std::string& path : source.paths) {
    ARROW_ASSIGN_OR_RAISE(auto listed, ListTextPath(path, source, context.counters));
    std::ranges::move(listed, std::back_inserter(files));
  }
  auto table = std::make_shared<TextTable>(
      TextTable{.copies = CleanCopies(source.copies_folder), .identity = source.Key()});
  // A dataset has one entry whatever its files, so that its old copies go.
  const std::string key =
      source.copies_folder ? "text in " + *source.copies_folder : table->identity;
  for (const FileInfo& file : files) table->identity += file.path + '\0' + file.identity;
  if (auto known = source.is_read_once ? nullptr : context.cache.Find<TextTable>(key)) {
    if (known->identity == table->identity) return known;
    context.cache.Erase(key);
  }

  ARROW_RETURN_NOT_OK(source.is_json ? DescribeJson(files, source, context, ask, *table)
                                     : DescribeCsv(files, source, context, *table));
  NameOriginals(source.filename_column, *table);
  if (table->is_empty) {
    table->from = table->from_with_filename = NoRowsOf(source.csv.targets);
  }
  if (const size_t count = table->warnings.size(); count > kMostWarnings) {
    table->warnings.resize(kMostWarnings);
    table->warnings.push_back(fmt::format("and {} more of the kind", count - kMostWarnings));
  }
  // Only a dataset's copies outlast their statement.
  if (!source.is_read_once && (table->copies.empty() || source.copies_folder) &&
      std::ranges::all_of(files, IsSettled)) {
    const size_t bytes = 2 * table->from.size() + table->identity.size() + key.size();
    context.cache.Insert(key, table, static_cast<int64_t>(bytes));
  }
  return table;
}

}  // namespace hayfork
