#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/compression.h>
#include <fmt/ranges.h>

#include "core/storage/file_format.h"
#include "core/storage/path.h"
#include "core/storage/replacement.h"
#include "sql/keywords.h"
#include "sql/rewrite/reader_call.h"
#include "sql/rewrite/typed_values.h"
#include "sql/run/statements.h"

namespace hayfork {
namespace {

/// What to write instead of the values that DuckDB's Parquet writer would round.
constexpr std::pair<std::string_view, std::string_view> kExactInParquet[] = {
    {"HUGEINT",
     "CASE WHEN length(ltrim({0}::VARCHAR, '-')) > 38 THEN error('a HUGEINT has 39 digits, and a "
     "decimal in Parquet holds 38; cast it to VARCHAR') ELSE {0}::DECIMAL(38, 0) END"},
    {"UHUGEINT",
     "CASE WHEN length({0}::VARCHAR) > 38 THEN error('a UHUGEINT has 39 digits, and a decimal in "
     "Parquet holds 38; cast it to VARCHAR') ELSE {0}::DECIMAL(38, 0) END"},
    {"INTERVAL",
     "CASE WHEN microsecond({0}) % 1000 <> 0 THEN error('an INTERVAL has microseconds, and Parquet "
     "holds only milliseconds; cast it to VARCHAR, or write its epoch_us()') ELSE {0} END"}};

class Exporter {
 public:
  Exporter(Engine& engine, const ExecutionPtr& execution, const ast::Export& copy)
      : duck_(engine.duck), execution_(execution), query_(copy.query), options_(copy.options) {}

  arrow::Status Run(std::string path) {
    if (path.starts_with("~/") || path.starts_with("file://")) {
      ARROW_ASSIGN_OR_RAISE(path, NormalizePath(path));
    }
    ARROW_RETURN_NOT_OK(ChooseFormat(path));
    if (!SchemeOf(path).empty() || WritesFolder() || !Replacement::IsPossible(path)) {
      return Write(path, /*is_file=*/false);
    }
    ARROW_ASSIGN_OR_RAISE(const Replacement replacement, Replacement::Begin(path));
    const arrow::Status written = Write(replacement.path(), /*is_file=*/true);
    if (!written.ok()) {
      std::string message = written.message();
      const size_t at = message.find(replacement.path());
      if (at != std::string::npos) message.replace(at, replacement.path().size(), path);
      return written.WithMessage(message);
    }
    // With WRITE_EMPTY_FILE false there may be none.
    std::error_code ignored;
    return std::filesystem::exists(replacement.path(), ignored) ? replacement.Commit() : written;
  }

 private:
  arrow::Result<std::string> OptionText(const std::string& name) const {
    ARROW_ASSIGN_OR_RAISE(const auto value, EvaluateArgument(*execution_, options_.at(name)));
    ARROW_ASSIGN_OR_RAISE(const std::string text, value.One());
    return AsciiLower(text);
  }

  bool WritesFolder() const {
    if (options_.contains("per_thread_output")) {
      const std::string on = OptionText("per_thread_output").ValueOr("");
      if (on != "false" && on != "0") return true;
    }
    return options_.contains("partition_by") || options_.contains("file_size_bytes") ||
           options_.contains("row_groups_per_file") || options_.contains("batches_per_file");
  }

  arrow::Status ChooseFormat(const std::string& path) {
    const auto named =
        FormatNamedBy(path, "write CSV, JSON, Parquet or Arrow, or name one as FORMAT");
    if (options_.contains("format")) {
      ARROW_ASSIGN_OR_RAISE(format_, OptionText("format"));
      options_.erase("format");
    } else {
      ARROW_RETURN_NOT_OK(named);
      format_ = named->format;
    }
    if (format_ == "jsonl" || format_ == "ndjson") format_ = "json";
    if (format_ == "feather" || format_ == "ipc") format_ = "arrow";
    if (format_ == "arrow" && named.ok() && named->is_compressed) {
      return Invalid(
          "\"{}\": an Arrow file is compressed inside; give it the option COMPRESSION zstd", path);
    }
    const bool delimited = options_.contains("delimiter") || options_.contains("delim") ||
                           options_.contains("sep") || options_.contains("separator");
    if (format_ == "tsv" && !delimited) options_["delimiter"] = "'\t'";
    if (format_ == "txt" && !options_.contains("header")) {
      // A list in a .txt file is read as having no header.
      ARROW_ASSIGN_OR_RAISE(const auto columns, duck_.Columns(execution_, "FROM " + query_));
      if (columns->num_fields() == 1) options_["header"] = "false";
    }
    if (format_.empty() || format_ == "tsv" || format_ == "txt") format_ = "csv";
    return arrow::Status::OK();
  }

  arrow::Status Write(const std::string& path, bool is_file) {
    if (format_ == "arrow") return WriteArrow(path, is_file);
    std::string query = query_;
    if (format_ == "parquet") {
      ARROW_ASSIGN_OR_RAISE(query, QueryForParquet());
    }
    // DuckDB's own temporary file would overwrite any file named tmp_<name>.
    if (!WritesFolder()) options_["use_tmp_file"] = "false";
    std::string options = "FORMAT " + Quote(format_, '\'');
    for (const auto& [name, value] : options_) {
      options += fmt::format(", {} {}", QuoteIfNeeded(name), value);
    }
    return duck_
        .Fetch(execution_, fmt::format("COPY {} TO {} ({})", query, Quote(path, '\''), options))
        .status();
  }

  arrow::Result<std::string> QueryForParquet() {
    ARROW_ASSIGN_OR_RAISE(const auto columns, duck_.Columns(execution_, "FROM " + query_));
    std::string query = query_;
    for (const auto& [type, pattern] : kExactInParquet) {
      std::vector<std::string> replaced;
      for (const auto& field : columns->fields()) {
        const std::string name = Quote(field->name(), '"');
        const std::string exact = MapTypedValues(name, *field->type(), type, pattern);
        if (exact != name) replaced.push_back(fmt::format("{} AS {}", exact, name));
      }
      if (replaced.empty()) continue;
      query = fmt::format("(SELECT * REPLACE ({}) FROM {})", fmt::join(replaced, ", "), query);
    }
    return query;
  }

  arrow::Result<arrow::ipc::IpcWriteOptions> ArrowOptions() const {
    auto settings = arrow::ipc::IpcWriteOptions::Defaults();
    for (const auto& [name, value] : options_) {
      if (name != "compression") {
        return Invalid("COPY TO an Arrow file has no option \"{}\"; it takes COMPRESSION", name);
      }
      ARROW_ASSIGN_OR_RAISE(const std::string codec, OptionText(name));
      if (codec == "none" || codec == "uncompressed") continue;
      if (codec != "zstd" && codec != "lz4") {
        return Invalid("the COMPRESSION of an Arrow file is zstd, lz4 or none, and not {}", codec);
      }
      ARROW_ASSIGN_OR_RAISE(settings.codec, arrow::util::Codec::Create(
                                                codec == "zstd" ? arrow::Compression::ZSTD
                                                                : arrow::Compression::LZ4_FRAME));
    }
    return settings;
  }

  arrow::Status WriteArrow(const std::string& path, bool is_file) {
    ARROW_ASSIGN_OR_RAISE(const auto settings, ArrowOptions());
    if (!is_file) {
      return Invalid("COPY writes Arrow only to a local file; for a pipe, use --format arrow");
    }
    ARROW_ASSIGN_OR_RAISE(const auto cursor,
                          duck_.Query(execution_, "FROM " + query_, {.generated = true}));
    ARROW_ASSIGN_OR_RAISE(const auto output, arrow::io::FileOutputStream::Open(path));
    ARROW_ASSIGN_OR_RAISE(const auto writer,
                          arrow::ipc::MakeFileWriter(output, cursor->schema(), settings));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, cursor->NextBatch());
      if (!batch) break;
      ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*batch));
    }
    ARROW_RETURN_NOT_OK(writer->Close());
    return output->Close();
  }

  Duck& duck_;
  const ExecutionPtr& execution_;
  const std::string& query_;
  std::map<std::string, std::string> options_;
  std::string format_;
};

}  // namespace

arrow::Status RunStatement(Engine& engine, const ExecutionPtr& execution, const ast::Export& copy) {
  ARROW_ASSIGN_OR_RAISE(const ReaderArgument path, EvaluateArgument(*execution, copy.path));
  ARROW_ASSIGN_OR_RAISE(std::string text, At("the file's name", path.One()));
  return Exporter(engine, execution, copy).Run(std::move(text));
}

}  // namespace hayfork
