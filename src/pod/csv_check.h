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
  bool mixed_line_ends = false;
};

char CsvDelimiter(const Source& source);

/// Fails, naming the line, on a row with more or fewer values than the first, and on a quote that
/// is never closed.
arrow::Result<CsvShape> CheckCsv(const Source& source, const FileInfo& file);

}  // namespace hayfork
