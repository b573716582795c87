// The one reading of CSV files, whichever way they are named: docs/text-files.md has its rules.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/read_context.h"
#include "core/text/clean_copies.h"
#include "core/text/csv_options.h"
#include "core/text/csv_rows.h"

namespace hayfork {

/// Files of strict CSV in UTF-8, whose values are written as SQL writes those of their types.
struct CsvTable {
  struct Column {
    std::string name;
    std::string sql_type;
  };

  struct File {
    std::string original;
    /// The original's, or its copy's.
    std::string path;
    std::string_view compression = "uncompressed";
    CsvDialect dialect;
    bool crlf = false;
    bool has_header = false;
    std::string nullstr;
    bool has_quoted_nulls = false;
    /// For each value of a row, its place in `columns`.
    std::vector<size_t> columns;
  };

  /// Matched across the files by name.
  std::vector<Column> columns;
  /// Without those that have no line.
  std::vector<File> files;
  int64_t longest_row_bytes = 0;
  std::vector<std::string> warnings;
};

/// Whether one call of a reader can take both.
bool AreAlike(const CsvTable::File& a, const CsvTable::File& b);

/// Reads all of the local `files`, and copies those that are not as CsvTable promises.
arrow::Result<CsvTable> SurveyCsv(std::span<const FileInfo> files, const CsvOptions& options,
                                  CleanCopies& copies, const ReadContext& context);

}  // namespace hayfork
