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
  /// The number of lines above the header, or above the first row if there is no header.
  int64_t skipped_lines = 0;
  bool has_header = false;
  /// The column names as written, which may be empty or repeat. There are none if there is no row.
  std::vector<std::string> names;
  /// Whether the header has one delimiter more or fewer at its end than the rows do.
  bool ragged_header = false;
  std::vector<std::string> warnings;
};

/// Infers the layout from `sample`, which is the file's first lines.
arrow::Result<CsvLayout> FindCsvLayout(std::string_view sample, const CsvOptions& options);

}  // namespace hayfork
