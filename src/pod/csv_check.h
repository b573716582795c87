// Checks the shape of a CSV file before DuckDB reads it. When a row does not fit, DuckDB's type
// detection says only that it failed, not where.

#pragma once

#include <cstdint>

#include <arrow/result.h>

#include "pod/source.h"

namespace hayfork {

struct CsvShape {
  /// The header counts as a row.
  int64_t rows = 0;
  int64_t longest_row_bytes = 0;
  int64_t leading_blank_lines = 0;
  /// Also set by a line break within the header, from which DuckDB would learn the wrong line end.
  bool mixed_line_ends = false;
  /// Some value is like 31-12-23, which DuckDB would take for a date in the year 31.
  bool has_short_dates = false;
  /// Some value may be `""`.
  bool has_quoted_empties = false;
  /// Some value starts with more digits than a DOUBLE is sure to keep.
  bool has_long_integers = false;
};

char CsvDelimiter(const DatasetFiles& source);

/// Fails, naming the line, on a row with more or fewer values than the first, and on a quote that
/// is never closed or closes before its value ends.
arrow::Result<CsvShape> CheckCsv(const DatasetFiles& source, const FileInfo& file);

}  // namespace hayfork
