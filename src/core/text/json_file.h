// Surveys a JSON file, and makes the clean copy that DuckDB's reader may need.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/read_context.h"
#include "core/text/clean_copies.h"
#include "core/text/csv_options.h"
#include "core/text/json_shape.h"

namespace hayfork {

inline constexpr int64_t kMostJsonObjectBytes = int64_t{256} << 20;

/// One local JSON file. The constructor's arguments must outlive it.
class JsonFile {
 public:
  /// Only `encoding` and `ignore_errors` are used from `options`. Several files may share `shape`.
  JsonFile(const FileInfo& info, const CsvOptions& options, JsonShape& shape,
           const ReadContext& context)
      : info_(&info), options_(&options), shape_(&shape), context_(&context), path_(info.path) {}

  /// Reads all of the file, and notes its values in the shape.
  arrow::Status Survey();

  /// Writes a copy in UTF-8, without a byte-order mark or compression, and with the changes that
  /// the shape asks for.
  arrow::Status Copy(CleanCopies& copies);

  const std::string& original() const { return info_->path; }
  /// Returns the file to read: the original, or its latest copy. The methods below describe that
  /// file.
  const std::string& path() const { return path_; }
  std::string_view compression() const { return compression_; }
  bool is_plain_utf8() const { return is_plain_utf8_; }
  /// Returns the size of the longest record: an element of the outer array, or else a top-level
  /// value.
  int64_t longest_record_bytes() const { return longest_record_bytes_; }

 private:
  const FileInfo* info_;
  const CsvOptions* options_;
  JsonShape* shape_;
  const ReadContext* context_;
  std::string path_;
  std::string_view compression_;
  bool is_plain_utf8_ = true;
  int64_t longest_record_bytes_ = 0;
};

}  // namespace hayfork
