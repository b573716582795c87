#include "sql/text/text_table.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <unordered_map>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/names.h"
#include "io/glob.h"
#include "io/path.h"
#include "io/text/csv_table.h"
#include "io/text/json_file.h"
#include "io/text/pipe.h"

namespace hayfork {
namespace {

/// Room for what DuckDB's readers count beside a row.
constexpr int64_t kLineEndBytes = 16;

std::string TextLiteral(std::string_view text) { return Quote(text, '\''); }
std::string TextLiteral(char c) { return Quote({&c, c == '\0' ? 0U : 1U}, '\''); }

/// A pattern that matches only this file.
std::string FilePattern(const std::string& path) {
  // DuckDB's globs take a backslash for a slash. One that matches nothing is tried as a name.
  if (path.find('\\') != std::string::npos) return TextLiteral(path);
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return TextLiteral(pattern);
}

/// Sorted, and spelled as the pattern is. As in DuckDB, no name is passed over for how it starts.
arrow::Result<std::vector<FileInfo>> MatchFiles(const std::string& pattern, IoCounters& counters) {
  const size_t start = pattern.rfind('/', pattern.find_first_of("*?[")) + 1;
  ARROW_ASSIGN_OR_RAISE(const auto folder,
                        NormalizePath(start > 0 ? pattern.substr(0, start) : "."));
  ARROW_ASSIGN_OR_RAISE(const Glob glob, Glob::Parse(pattern.substr(start), /*bookkeeping=*/true));
  const auto skip = [&](std::string_view path, FileInfo::Type type) {
    return !glob.Matches(path, type);
  };
  ARROW_ASSIGN_OR_RAISE(auto files, LocalFileSystem().List(folder, skip, counters));
  const size_t listed = JoinPath(folder, "").size();
  for (FileInfo& file : files) file.path.replace(0, listed, pattern, 0, start);
  std::ranges::sort(files, {}, &FileInfo::path);
  return files;
}

/// None where OpenTextTable gives null.
arrow::Result<std::vector<FileInfo>> ListText(const TextSource& source, IoCounters& counters) {
  std::vector<FileInfo> files;
  for (std::string path : source.paths) {
    if (path.starts_with("~/") || path.starts_with("file://")) {
      ARROW_ASSIGN_OR_RAISE(path, NormalizePath(path));
    }
    const size_t before = files.size();
    std::error_code error;
    if (!IsPipe(path) && std::filesystem::is_regular_file(path, error)) {
      ARROW_ASSIGN_OR_RAISE(files.emplace_back(), LocalFileSystem().Stat(path, counters));
    } else if (source.is_dataset) {
      return NotFound(fmt::format("the file \"{}\" is gone", path));
    } else if (HasWildcard(path) && SchemeOf(path).empty()) {
      auto matched = MatchFiles(path, counters);
      if (!IsNotFound(matched.status())) ARROW_RETURN_NOT_OK(matched);
      if (matched.ok()) std::ranges::move(*matched, std::back_inserter(files));
    }
    if (files.size() == before) return std::vector<FileInfo>();
  }
  return files;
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
      "read_csv([{0}], auto_detect = false, columns = {{{1}}}, header = {2}, delim = {3}, "
      "quote = {4}, escape = {4}, new_line = '{5}', nullstr = {6}, allow_quoted_nulls = {11}, "
      "compression = '{7}', max_line_size = {8}{9}{10})",
      fmt::join(patterns, ", "), fmt::join(columns, ", "), file.has_header,
      TextLiteral(file.dialect.delimiter), TextLiteral(file.dialect.quote),
      file.crlf ? "\\r\\n" : "\\n", TextLiteral(file.nullstr), file.compression,
      std::max(kUsualRowBytes, csv.longest_row_bytes + kLineEndBytes), source.reader_options, more,
      file.has_quoted_nulls);
}

/// A query of `call`, which has the column `filename`, with each copy's original in that.
std::string NamingOriginals(const std::string& call,
                            std::span<const std::pair<std::string, std::string>> copies) {
  if (copies.empty()) return "FROM " + call;
  std::vector<std::string> entries;
  for (const auto& [copy, original] : copies)
    entries.push_back(TextLiteral(copy) + ": " + TextLiteral(original));
  return fmt::format(
      "SELECT * REPLACE (coalesce(MAP {{{}}}[filename], filename) AS filename) FROM {}",
      fmt::join(entries, ", "), call);
}

/// With `filename`, the paths are the originals'.
std::string CsvFrom(const CsvTable& csv, const TextSource& source, bool filename) {
  std::vector<std::string> selects;
  for (std::span rest(csv.files); !rest.empty();) {
    const auto run = std::span(rest.begin(), std::ranges::find_if_not(rest, [&](const auto& file) {
                                 return AreAlike(file, rest.front());
                               }));
    rest = rest.subspan(run.size());
    const std::string call = CsvCall(csv, run, source, filename ? ", filename = true" : "");
    std::vector<std::pair<std::string, std::string>> renamed;
    for (const CsvTable::File& file : run) {
      if (filename && file.path != file.original) renamed.emplace_back(file.path, file.original);
    }
    if (renamed.empty() && run.size() == csv.files.size()) return call;
    selects.push_back(NamingOriginals(call, renamed));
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
  const auto is_filename = [](const auto& column) { return SameName(column.name, "filename"); };
  if (std::ranges::none_of(csv.columns, is_filename)) {
    table.from_with_filename = CsvFrom(csv, source, true);
  }
  return arrow::Status::OK();
}

/// Of the values that DuckDB's reader would lose in silence.
void WarnOfLosses(const JsonFile& json, const std::string& path, const TextSource& source,
                  TextTable& table) {
  if (json.has_long_integer) {
    table.warnings.push_back(
        path + ": whole numbers of over 64 bits may be rounded; write them as strings");
  }
  if (source.csv.targets.empty()) {
    if (json.mixed_key.empty()) return;
    table.warnings.push_back(
        fmt::format("{}: \"{}\" has both strings and other values, so its type is JSON and its "
                    "strings keep their quotes; ->> '$' gives their text",
                    path, json.mixed_key));
    return;
  }
  std::unordered_map<std::string, std::string_view> by_lower_case;
  for (const std::string& key : json.keys) by_lower_case.emplace(AsciiLower(key), key);
  for (const CsvTarget& target : source.csv.targets) {
    const auto found = by_lower_case.find(AsciiLower(target.name));
    if (found == by_lower_case.end() || json.keys.contains(target.name)) continue;
    table.warnings.push_back(fmt::format(
        "{}: its key \"{}\" does not fill \"{}\", since COPY heeds case; INSERT BY NAME does not",
        path, found->second, target.name));
  }
}

arrow::Status DescribeJson(std::span<const FileInfo> files, const TextSource& source,
                           CleanCopies& copies, const ReadContext& context, TextTable& table) {
  constexpr int64_t kUsualRecordBytes = 16 << 20;
  const bool sets_record_bytes =
      source.reader_options.find("maximum_object_size") != std::string::npos;
  int64_t record_bytes = kUsualRecordBytes;
  std::vector<std::string> patterns;
  std::string_view compression;
  bool dates = source.json_dates;
  bool has_filename = false;
  const bool fills_dates =
      std::ranges::count(source.csv.targets, CsvTarget::kTime, &CsvTarget::kind) > 0 &&
      source.reader_options.find("dateformat") == std::string::npos;
  for (const FileInfo& file : files) {
    if (file.size == 0) continue;
    ARROW_ASSIGN_OR_RAISE(const JsonFile json,
                          At(fmt::format("cannot read \"{}\" as JSON", file.path),
                             SurveyJson(file, source.csv, files.size() > 1, copies, context)));
    patterns.push_back(FilePattern(json.path));
    compression = files.size() > 1 ? "auto" : json.compression;
    if (json.path != file.path) table.copies.emplace_back(json.path, file.path);
    if (!json.dashed_date.empty() && std::exchange(dates, false)) {
      table.warnings.push_back(
          fmt::format("{}: dates stay text, since \"{}\" does not start with a full year; set "
                      "dateformat in read_json(), or use strptime()",
                      file.path, json.dashed_date));
    }
    if (fills_dates && !json.short_date.empty()) {
      table.warnings.push_back(
          fmt::format("{}: in a column of dates, \"{}\" is read with the year first and as it "
                      "stands; {}",
                      file.path, json.short_date, source.csv.HowToSet("dateformat")));
    }
    has_filename |= json.keys.contains("filename");
    WarnOfLosses(json, file.path, source, table);
    if (!sets_record_bytes && json.longest_record_bytes > kMostJsonObjectBytes) {
      return Invalid("\"{}\" has an object that is longer than the limit of {} MiB", file.path,
                     kMostJsonObjectBytes >> 20);
    }
    record_bytes = std::max(record_bytes, json.longest_record_bytes + kLineEndBytes);
    if (source.is_dataset && std::ssize(json.keys) > kMostColumns) {
      return Invalid(
          "\"{}\" has more than the limit of {} different keys, each of which would be a "
          "column or a field; read it with read_json() in a view",
          file.path, kMostColumns);
    }
  }
  table.is_empty = patterns.empty();
  // The types come from every row. Dates are left as text by formats that nothing matches.
  const std::string call = fmt::format(
      "read_json([{}], compression = '{}'{}{}{}{}", fmt::join(patterns, ", "), compression,
      sets_record_bytes ? "" : fmt::format(", maximum_object_size = {}", record_bytes),
      source.csv.targets.empty()
          ? fmt::format(", union_by_name = {}, sample_size = -1, maximum_sample_files = -1",
                        patterns.size() > 1)
          : "",
      dates || !source.csv.targets.empty()
          ? ""
          : ", dateformat = '%Y (no date)', timestampformat = '%Y (no time)'",
      source.reader_options);
  table.from = call + ")";
  table.from_with_filename = call + ", filename = true)";
  table.offers_filename = table.copies.empty() || has_filename;
  if (!table.offers_filename) {
    table.from_with_filename = "(" + NamingOriginals(table.from_with_filename, table.copies) + ")";
  }
  return arrow::Status::OK();
}

/// So long ago that a file which changes again will show it in its times.
bool IsSettled(const FileInfo& file) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(file.modified_ns) < now - std::chrono::seconds(2);
}

}  // namespace

std::string TextSource::Key() const {
  return fmt::format("text {} {} {} {} {} {} {}\n{}", is_json, json_dates, is_dataset,
                     csv.tabs_first, csv.targets.size(), csv.given, reader_options,
                     fmt::join(paths, std::string_view("\0", 1)));
}

std::optional<TextSource> TextSourceNamed(std::string_view path) {
  std::string name = AsciiLower(path);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.resize(name.rfind('.'));
  TextSource source{.paths = {std::string(path)}};
  source.is_json = name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson");
  source.csv.tabs_first = name.ends_with(".tsv");
  if (source.is_json || source.csv.tabs_first || name.ends_with(".csv") || name.ends_with(".txt")) {
    return source;
  }
  return std::nullopt;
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
                                                              const ReadContext& context) {
  constexpr size_t kMostWarnings = 20;
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, ListText(source, context.counters));
  if (files.empty()) return nullptr;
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
  ARROW_RETURN_NOT_OK(
      (source.is_json ? DescribeJson : DescribeCsv)(files, source, *copies, context, *table));
  if (table->is_empty) {
    table->from = table->from_with_filename = "(SELECT NULL::VARCHAR AS column0 WHERE false)";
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
