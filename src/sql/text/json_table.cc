#include "sql/text/json_table.h"

#include <algorithm>
#include <bit>
#include <set>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/text/json_file.h"
#include "sql/text/json_types.h"
#include "sql/text/reader_sql.h"

namespace hayfork {
namespace {

std::string_view CompressionOfName(std::string_view path) {
  return path.ends_with(".gz") ? "gzip" : path.ends_with(".zst") ? "zstd" : "uncompressed";
}

class JsonTableMaker {
 public:
  JsonTableMaker(const TextSource& source, CleanCopies& copies, TextTable& table)
      : source_(source), copies_(copies), table_(table), reader_finds_dates_(source.json_dates) {}

  arrow::Status Survey(std::span<const FileInfo> files, const ReadContext& context) {
    for (const FileInfo& info : files) {
      if (info.size == 0) continue;
      JsonFile& file = files_.emplace_back(info, source_.csv, root_, context);
      ARROW_RETURN_NOT_OK(At(fmt::format("cannot read \"{}\" as JSON", info.path), file.Survey()));
      if (!Sets("maximum_object_size") && file.longest_record_bytes() > kMostJsonObjectBytes) {
        return Invalid("\"{}\" has an object that is longer than the limit of {} MiB", info.path,
                       kMostJsonObjectBytes >> 20);
      }
    }
    table_.is_empty = files_.empty();
    return source_.is_dataset ? CheckKeyCount() : arrow::Status::OK();
  }

  arrow::Status Finish(const AskDuck& ask) {
    if (source_.csv.targets.empty()) {
      WarnOfMixedKey();
      ARROW_RETURN_NOT_OK(FindCasts(ask));
    } else {
      ARROW_RETURN_NOT_OK(At(Name(), MendForDeclaredTypes(root_, source_.csv, !SetsDates())));
    }
    bool mends = false;
    root_.ForEach([&](const JsonShape& shape) {
      mends |= shape.mend != JsonShape::kNone || !shape.new_name.empty();
    });
    ARROW_RETURN_NOT_OK(CopyFiles(/*all=*/mends));
    for (const JsonFile& file : files_) {
      if (file.path() != file.original()) table_.copies.emplace_back(file.path(), file.original());
    }

    const std::string& column = source_.filename_column;
    table_.from = WithCasts(Call(""));
    const bool has_own = std::ranges::any_of(RecordShapes(root_), [&](const JsonShape* record) {
      return record->members.contains(column);
    });
    if (has_own) return arrow::Status::OK();
    table_.offers_filename = table_.copies.empty() && casts_.empty();
    const std::string named = WithCasts(Call(", filename = " + TextLiteral(column)));
    table_.from_with_filename =
        table_.copies.empty() ? named : "(" + NamingOriginals(named, column, table_.copies) + ")";
    return arrow::Status::OK();
  }

 private:
  bool Sets(std::string_view option) const {
    return source_.reader_options.find(fmt::format(", {} = ", option)) != std::string::npos;
  }
  bool SetsDates() const { return Sets("dateformat") || Sets("timestampformat"); }

  /// For messages.
  std::string Name() const {
    const std::string& first = files_.front().original();
    return files_.size() == 1 ? first : fmt::format("{} and {} more", first, files_.size() - 1);
  }
  void Warn(std::string_view warning) const {
    table_.warnings.push_back(fmt::format("{}: {}", Name(), warning));
  }

  arrow::Status CheckKeyCount() {
    std::set<std::string_view> keys;
    root_.ForEach([&](const JsonShape& shape) {
      for (const auto& [key, member] : shape.members) keys.insert(key);
    });
    if (std::ssize(keys) <= kMostColumns) return arrow::Status::OK();
    return Invalid(
        "\"{}\" has more than the limit of {} different keys, each of which would be a column or a "
        "field; read it with read_json() in a view",
        Name(), kMostColumns);
  }

  void WarnOfMixedKey() {
    for (const JsonShape* record : RecordShapes(root_)) {
      for (const auto& [key, member] : record->members) {
        if (member->strings == 0 || member->strings + member->nulls == member->values) continue;
        return Warn(
            fmt::format("\"{}\" has both strings and other values, so its type is JSON and its "
                        "strings keep their quotes; ->> '$' gives their text",
                        member->name));
      }
    }
  }

  /// Asks for the reader's own types only if the survey has met a value that they may not keep.
  arrow::Status FindCasts(const AskDuck& ask) {
    bool long_values = false;
    bool odd_times = false;
    std::string dashed_date;
    root_.ForEach([&](const JsonShape& shape) {
      long_values |= !shape.numbers.fits_double() || shape.times.needs_nanoseconds() ||
                     shape.numbers.SqlType() == "HUGEINT";
      odd_times |= std::popcount(shape.time_forms) > 1 || shape.times.needs_nanoseconds();
      if (dashed_date.empty()) dashed_date = shape.dashed_date;
    });
    const bool casts_dates =
        source_.json_dates && !SetsDates() && (odd_times || !dashed_date.empty());
    if (!long_values && !casts_dates) return arrow::Status::OK();
    if (casts_dates) reader_finds_dates_ = false;
    if (casts_dates && !dashed_date.empty()) {
      Warn(
          fmt::format("dates such as \"{}\" stay text, since they do not start with a full year; "
                      "set dateformat in read_json(), or use strptime()",
                      dashed_date));
    }

    ARROW_RETURN_NOT_OK(CopyFiles(/*all=*/false));
    ARROW_ASSIGN_OR_RAISE(const auto described, ask("DESCRIBE FROM " + Call("")));
    std::vector<CsvTarget> columns;
    for (const auto& batch : described) {
      const arrow::StringArray names(batch->column_data(0));
      const arrow::StringArray types(batch->column_data(1));
      for (int64_t i = 0; i < batch->num_rows(); ++i) {
        columns.push_back({names.GetString(i), types.GetString(i)});
      }
    }
    std::vector<std::string> warnings;
    casts_ = MendInferredTypes(root_, columns, casts_dates, warnings);
    for (const std::string& warning : warnings) Warn(warning);
    return arrow::Status::OK();
  }

  /// Among several files, the reader tells each one's compression by its name.
  arrow::Status CopyFiles(bool all) {
    for (JsonFile& file : files_) {
      if (all || !file.is_plain_utf8() ||
          (files_.size() > 1 && file.compression() != CompressionOfName(file.path()))) {
        ARROW_RETURN_NOT_OK(At(file.original(), file.Copy(copies_)));
      }
    }
    return arrow::Status::OK();
  }

  std::string Call(std::string_view more) const {
    constexpr int64_t kUsualRecordBytes = 16 << 20;
    std::vector<std::string> patterns;
    int64_t record_bytes = kUsualRecordBytes;
    for (const JsonFile& file : files_) {
      patterns.push_back(FilePattern(file.path()));
      record_bytes = std::max(record_bytes, file.longest_record_bytes() + kLineEndBytes);
    }
    std::string options = source_.reader_options;
    if (!Sets("maximum_object_size")) {
      options += fmt::format(", maximum_object_size = {}", record_bytes);
    }
    std::vector<std::string> columns;
    for (const CsvTarget& target : source_.csv.targets) {
      columns.push_back(TextLiteral(target.name) + ": " + TextLiteral(target.sql_type));
    }
    if (!columns.empty()) {
      options += fmt::format(", columns = {{{}}}", fmt::join(columns, ", "));
    } else {
      // The types come from every row. Dates are left as text by formats that nothing matches.
      options += fmt::format(", union_by_name = {}, sample_size = -1, maximum_sample_files = -1",
                             files_.size() > 1);
      if (!reader_finds_dates_ && !SetsDates()) {
        options += ", dateformat = '%Y (no date)', timestampformat = '%Y (no time)'";
      }
    }
    return fmt::format("{}read_json([{}], compression = '{}'{}{})", kDuckReaders,
                       fmt::join(patterns, ", "),
                       files_.size() > 1 ? "auto" : files_.front().compression(), options, more);
  }

  std::string WithCasts(const std::string& call) const {
    if (casts_.empty()) return call;
    std::vector<std::string> casts;
    for (const CsvTarget& column : casts_) {
      casts.push_back(
          fmt::format("CAST({0} AS {1}) AS {0}", Quote(column.name, '"'), column.sql_type));
    }
    return fmt::format("(SELECT * REPLACE ({}) FROM {})", fmt::join(casts, ", "), call);
  }

  const TextSource& source_;
  CleanCopies& copies_;
  TextTable& table_;
  bool reader_finds_dates_;
  JsonShape root_;
  std::vector<JsonFile> files_;
  /// The columns that the reader gives as text, wholly or in part, with their exact types.
  std::vector<CsvTarget> casts_;
};

}  // namespace

arrow::Status DescribeJson(std::span<const FileInfo> files, const TextSource& source,
                           CleanCopies& copies, const ReadContext& context, const AskDuck& ask,
                           TextTable& table) {
  JsonTableMaker maker(source, copies, table);
  ARROW_RETURN_NOT_OK(maker.Survey(files, context));
  return table.is_empty ? arrow::Status::OK() : maker.Finish(ask);
}

}  // namespace hayfork
