#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "io/read_context.h"
#include "io/text/clean_copies.h"
#include "io/text/csv_options.h"

namespace hayfork {

inline constexpr int64_t kMostJsonObjectBytes = int64_t{256} << 20;

/// A file of JSON in UTF-8, without a byte-order mark.
struct JsonFile {
  /// The original's, or its copy's.
  std::string path;
  std::string_view compression;
  /// A value such as 01-02-2024 or 24-01-02, whose order DuckDB's reader would guess.
  std::string dashed_date;
  /// One such as 01/02/03, which a cast would take for a date in the year 1.
  std::string short_date;
  /// The starts of those at any depth, up to one more than the limit on columns.
  std::set<std::string> keys;
  /// Of the outer array's elements, or else of the values that follow one another.
  int64_t longest_record_bytes = 0;
  /// One of the records' keys that has both strings and other values.
  std::string mixed_key;
  /// A whole number that DuckDB's reader would round.
  bool has_long_integer = false;
};

/// Reads all of the local file. With `by_name`, the path's ending tells the compression.
arrow::Result<JsonFile> SurveyJson(const FileInfo& file, const CsvOptions& options, bool by_name,
                                   CleanCopies& copies, const ReadContext& context);

}  // namespace hayfork
