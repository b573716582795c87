#include "sql/text/json_table.h"

#include <algorithm>
#include <bit>
#include <set>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/text/json_scanner.h"
#include "sql/text/json_types.h"
#include "sql/text/reader_sql.h"

namespace hayfork {
namespace {

std::string_view CompressionOfName(std::string_view path) {
  return path.ends_with(".gz") ? "gzip" : path.ends_with(".zst") ? "zstd" : "uncompressed";
}

class JsonTableMaker {
 public:
  JsonTableMaker(const TextSource& source, const ReadContext& context, const AskDuck& ask,
                 TextTable& table)
      : source_(source), context_(context), ask_(ask), table_(table) {}

  arrow::Status Make(std::span<const FileInfo> files) {
    constexpr int64_t kMostObjectBytes = int64_t{256} << 20;
    for (const FileInfo& info : files) {
      if (info.size == 0) continue;
      ARROW_RETURN_NOT_OK(At(fmt::format("cannot read \"{}\" as JSON", info.path), Survey(info)));
      if (!Sets("maximum_object_size") && longest_record_bytes_ > kMostObjectBytes) {
        return Invalid("\"{}\" has an object that is longer than the limit of {} MiB", info.path,
                       kMostObjectBytes >> 20);
      }
    }
    table_.is_empty = files_.empty();
    if (table_.is_empty) return arrow::Status::OK();
    if (source_.is_dataset) ARROW_RETURN_NOT_OK(CheckKeyCount());
    ARROW_RETURN_NOT_OK(source_.csv.targets.empty() ? InferColumns() : FitDeclaredColumns());

    const std::string& column = source_.filename_column;
    table_.from = WithCasts(Call(""));
    const bool has_own = std::ranges::any_of(RecordShapes(root_), [&](const JsonShape* record) {
      return record->members.contains(column);
    });
    if (has_own) return arrow::Status::OK();
    table_.from_with_filename = WithCasts(Call(", filename = " + TextLiteral(column)));
    return arrow::Status::OK();
  }

 private:
  struct File {
    const FileInfo* original;
    /// The file to read, which is the original or its latest copy. The fields below describe it.
    std::string path;
    std::string_view compression;
    bool is_plain_utf8;
  };

  bool Sets(std::string_view option) const {
    return source_.reader_options.find(fmt::format(", {} = ", option)) != std::string::npos;
  }
  bool SetsDates() const { return Sets("dateformat") || Sets("timestampformat"); }

  /// Names the files in a message.
  std::string Name() const {
    const std::string& first = files_.front().original->path;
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

  /// Reads all of a file, and records its values in the shapes.
  arrow::Status Survey(const FileInfo& info) {
    ARROW_ASSIGN_OR_RAISE(TextInput input, source_.csv.Open(info, "read_json", context_.counters));
    JsonScanner scanner(root_, source_.csv.ignore_errors);
    for (bool more = true; more;) {
      ARROW_ASSIGN_OR_RAISE(more, ScanBlock(input, scanner, nullptr));
    }
    files_.push_back({&info, info.path, input.compression(),
                      input.decoder().is_utf8() && !input.decoder().had_mark()});
    longest_record_bytes_ = std::max(longest_record_bytes_, scanner.longest_record_bytes());
    return arrow::Status::OK();
  }

  arrow::Result<bool> ScanBlock(TextInput& input, JsonScanner& scanner, std::string* copy) {
    ARROW_RETURN_NOT_OK(context_.CheckCancelled());
    block_.clear();
    ARROW_ASSIGN_OR_RAISE(const bool more, input.Read(block_));
    scanner.Feed(block_, copy);
    return more;
  }

  /// Copies the files that the reader cannot take as they are, or all of them if the shapes ask for
  /// other changes than at the last call. A copy is plain UTF-8 without compression.
  arrow::Status CopyFiles() {
    std::string mends;
    root_.ForEach([&](const JsonShape& shape) {
      if (shape.mend == JsonShape::kNone && shape.new_name.empty()) return;
      mends += fmt::format("{} {} {}\n", fmt::ptr(&shape), int{shape.mend}, shape.new_name);
    });
    const bool all = std::exchange(copied_mends_, mends) != mends;
    for (File& file : files_) {
      const FileInfo& info = *file.original;
      // Among several files, the reader tells each one's compression by its name.
      if (all || !file.is_plain_utf8 ||
          (files_.size() > 1 && file.compression != CompressionOfName(file.path))) {
        ARROW_ASSIGN_OR_RAISE(
            TextInput input, At(info.path, source_.csv.Open(info, "read_json", context_.counters)));
        JsonScanner scanner(root_, source_.csv.ignore_errors);
        const auto next = [&](std::string& copy) { return ScanBlock(input, scanner, &copy); };
        ARROW_ASSIGN_OR_RAISE(std::string path, At(info.path, table_.copies.Add(info.path, next)));
        file = {&info, std::move(path), "uncompressed", true};
      }
    }
    return arrow::Status::OK();
  }

  /// Has the reader parse the files now, while an error can still be made to name the originals.
  arrow::Result<arrow::RecordBatchVector> AskReader(std::string_view verb) const {
    auto rows = ask_(fmt::format("{} FROM {}", verb, Call("")));
    ARROW_RETURN_NOT_OK(table_.WithOriginalPaths(rows.status()));
    return rows;
  }

  arrow::Status FitDeclaredColumns() {
    ARROW_RETURN_NOT_OK(At(Name(), MendForDeclaredTypes(root_, source_.csv, !SetsDates())));
    ARROW_RETURN_NOT_OK(CopyFiles());
    // COPY puts the originals' names into its errors by itself.
    if (table_.copies.empty() || source_.csv.place == CsvOptions::kCopy) return arrow::Status::OK();
    return AskReader("SELECT count(*)").status();
  }

  /// Asks for the reader's own types only if it reads copies, or may not keep some value.
  arrow::Status InferColumns() {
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
    if (casts_dates) reader_finds_dates_ = false;
    if (casts_dates && !dashed_date.empty()) {
      Warn(
          fmt::format("dates such as \"{}\" stay text, since they do not start with a full year; "
                      "set dateformat in read_json(), or use strptime()",
                      dashed_date));
    }
    MendClashes(RecordShapes(root_));
    ARROW_RETURN_NOT_OK(CopyFiles());
    if (long_values || casts_dates || !table_.copies.empty())
      ARROW_RETURN_NOT_OK(FindCasts(casts_dates));
    WarnOfMixedKey();
    return arrow::Status::OK();
  }

  arrow::Status FindCasts(bool dates) {
    ARROW_ASSIGN_OR_RAISE(const auto described, AskReader("DESCRIBE"));
    std::vector<CsvTarget> columns;
    for (const auto& batch : described) {
      const arrow::StringArray names(batch->column_data(0));
      const arrow::StringArray types(batch->column_data(1));
      for (int64_t i = 0; i < batch->num_rows(); ++i) {
        columns.push_back({names.GetString(i), types.GetString(i)});
      }
    }
    std::vector<std::string> warnings;
    casts_ = MendInferredTypes(root_, columns, dates, Sets("maximum_depth"), warnings);
    for (const std::string& warning : warnings) Warn(warning);
    return CopyFiles();
  }

  void WarnOfMixedKey() {
    for (const JsonShape* record : RecordShapes(root_)) {
      for (const auto& [key, member] : record->members) {
        if (member->strings == 0 ||
            member->numbers_and_booleans + member->objects + member->arrays == 0)
          continue;
        return Warn(fmt::format(
            "\"{}\" has both strings and other values, so {}", member->name,
            member->mend == JsonShape::kQuoteNumbersAndBooleans
                ? "it is read as text"
                : "its type is JSON and its strings keep their quotes; ->> '$' gives their text"));
      }
    }
  }

  std::string Call(std::string_view more) const {
    constexpr int64_t kUsualRecordBytes = 16 << 20;
    std::vector<std::string> patterns;
    patterns.reserve(files_.size());
    for (const File& file : files_) patterns.push_back(FilePattern(file.path));
    std::string options = source_.reader_options;
    if (!Sets("maximum_object_size")) {
      // In a copy, at the worst, each digit is a number and has gained two quotes.
      const int64_t longest = (table_.copies.empty() ? 1 : 2) * longest_record_bytes_;
      options += fmt::format(", maximum_object_size = {}",
                             std::max(kUsualRecordBytes, longest + kLineEndBytes));
    }
    if (!source_.csv.targets.empty()) {
      options += ", " + ColumnsOption(source_.csv.targets);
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
                       files_.size() > 1 ? "auto" : files_.front().compression, options, more);
  }

  std::string WithCasts(const std::string& call) const {
    if (casts_.empty()) return call;
    std::vector<std::string> casts;
    casts.reserve(casts_.size());
    for (const CsvTarget& column : casts_) {
      casts.push_back(
          fmt::format("CAST({0} AS {1}) AS {0}", Quote(column.name, '"'), column.sql_type));
    }
    return fmt::format("(SELECT * REPLACE ({}) FROM {})", fmt::join(casts, ", "), call);
  }

  const TextSource& source_;
  const ReadContext& context_;
  const AskDuck& ask_;
  TextTable& table_;
  bool reader_finds_dates_ = source_.json_dates;
  JsonShape root_;
  std::string block_;
  std::vector<File> files_;
  int64_t longest_record_bytes_ = 0;
  /// Describes the changes that the present copies have.
  std::string copied_mends_;
  /// The columns that the reader gives as text, wholly or in part, with their exact types.
  std::vector<CsvTarget> casts_;
};

}  // namespace

arrow::Status DescribeJson(std::span<const FileInfo> files, const TextSource& source,
                           const ReadContext& context, const AskDuck& ask, TextTable& table) {
  return JsonTableMaker(source, context, ask, table).Make(files);
}

}  // namespace hayfork
