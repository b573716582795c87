#include "sql/text/text_table.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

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

/// The ending of a name in lower case, such as `.csv`, before any that tells its compression.
std::string TextEnding(std::string_view path) {
  std::string name = AsciiLower(path);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.resize(name.rfind('.'));
  return name.substr(std::min(name.rfind('.'), name.size()));
}

/// The files that match `pattern`, whose first `start` bytes name a folder. They are sorted, and
/// spelled as the pattern is.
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

/// The files under a folder that are named as CSV or as JSON. Where there are none, as in a folder
/// that Hive wrote, it is those named as plain text or without an ending.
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
  std::vector<std::string> columns;
  for (const size_t place : file.columns) {
    const auto& [name, type] = csv.columns[place];
    columns.push_back(fmt::format("{}: {}", TextLiteral(name), TextLiteral(type)));
  }
  return fmt::format(
      "{12}read_csv([{0}], auto_detect = false, columns = {{{1}}}, header = {2}, delim = {3}, "
      "quote = {4}, escape = {4}, new_line = '{5}', nullstr = {6}, allow_quoted_nulls = {11}, "
      "compression = '{7}', max_line_size = {8}{9}{10})",
      fmt::join(patterns, ", "), fmt::join(columns, ", "), file.has_header,
      CharacterLiteral(file.dialect.delimiter), CharacterLiteral(file.dialect.quote),
      file.crlf ? "\\r\\n" : "\\n", TextLiteral(file.nullstr), file.compression,
      std::max(kUsualRowBytes, csv.longest_row_bytes + kLineEndBytes), source.reader_options, more,
      file.has_quoted_nulls, kDuckReaders);
}

/// With `filename`, the paths are the originals'.
std::string CsvFrom(const CsvTable& csv, const TextSource& source, bool filename) {
  std::vector<std::string> selects;
  for (std::span rest(csv.files); !rest.empty();) {
    const auto run = std::span(rest.begin(), std::ranges::find_if_not(rest, [&](const auto& file) {
                                 return AreAlike(file, rest.front());
                               }));
    rest = rest.subspan(run.size());
    const std::string call = CsvCall(
        csv, run, source, filename ? ", filename = " + TextLiteral(source.filename_column) : "");
    std::vector<std::pair<std::string, std::string>> renamed;
    for (const CsvTable::File& file : run) {
      if (filename && file.path != file.original) renamed.emplace_back(file.path, file.original);
    }
    if (renamed.empty() && run.size() == csv.files.size()) return call;
    selects.push_back(NamingOriginals(call, source.filename_column, renamed));
  }
  return fmt::format("({})", fmt::join(selects, " UNION ALL BY NAME "));
}

arrow::Status DescribeCsv(std::span<const FileInfo> files, const TextSource& source,
                          CleanCopies& copies, const ReadContext& context, TextTable& table) {
  ARROW_ASSIGN_OR_RAISE(CsvTable csv, SurveyCsv(files, source.csv, copies, context));
  table.warnings = std::move(csv.warnings);
  table.is_empty = csv.files.empty();
  if (table.is_empty) return arrow::Status::OK();
  for (const CsvTable::File& file : csv.files) {
    if (file.path != file.original) table.copies.emplace_back(file.path, file.original);
  }
  table.from = CsvFrom(csv, source, false);
  table.offers_filename = table.copies.empty() && !table.from.starts_with('(');
  const auto is_filename = [&](const auto& column) {
    return SameName(column.name, source.filename_column);
  };
  if (std::ranges::none_of(csv.columns, is_filename)) {
    table.from_with_filename = CsvFrom(csv, source, true);
  }
  return arrow::Status::OK();
}

/// Something that can follow FROM, for files without a line.
std::string NoRowsOf(std::span<const CsvTarget> targets) {
  std::vector<std::string> columns;
  for (const CsvTarget& target : targets) {
    columns.push_back(
        fmt::format("CAST(NULL AS {}) AS {}", target.sql_type, Quote(target.name, '"')));
  }
  if (columns.empty()) columns.emplace_back("NULL::VARCHAR AS column0");
  return fmt::format("(SELECT {} WHERE false)", fmt::join(columns, ", "));
}

/// So long ago that a file which changes again will show it in its times.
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
  for (const auto& [copy, original] : copies) {
    const size_t at = message.find(copy);
    if (at == std::string::npos) continue;
    message.replace(at, copy.size(),
                    original + " (its lines counted from the first row of values)");
  }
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
  auto table = std::make_shared<TextTable>();
  table->identity = source.Key();
  // A dataset has one entry whatever its files, so that its old copies go.
  const std::string key =
      source.copies_folder ? "text in " + *source.copies_folder : table->identity;
  for (const FileInfo& file : files) table->identity += file.path + '\0' + file.identity;
  if (auto known = source.is_read_once ? nullptr : context.cache.Find<TextTable>(key)) {
    if (known->identity == table->identity) return known;
    context.cache.Erase(key);
  }

  const auto copies = std::make_shared<CleanCopies>(source.copies_folder);
  table->copies_owner = copies;
  ARROW_RETURN_NOT_OK(source.is_json ? DescribeJson(files, source, *copies, context, ask, *table)
                                     : DescribeCsv(files, source, *copies, context, *table));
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
