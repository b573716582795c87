// Finds the table in a CSV file: its delimiter, its quotes, and its header.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/text/csv_options.h"
#include "core/text/csv_rows.h"

namespace hayfork {

struct CsvLayout {
  CsvDialect dialect;
  /// Above the header, or the first row.
  int64_t skipped_lines = 0;
  bool has_header = false;
  /// One for each value of a row, as written: it may be empty, or repeat. None if there is no row.
  std::vector<std::string> names;
  /// The header has one delimiter more or fewer at its end than the rows do.
  bool ragged_header = false;
  std::vector<std::string> warnings;
};

/// `sample` is the file's first lines.
arrow::Result<CsvLayout> FindCsvLayout(std::string_view sample, const CsvOptions& options);

/// A line that starts with `#` and does not have the table's width.
bool IsCommentRow(std::span<const CsvCell> cells, size_t width);

}  // namespace hayfork
