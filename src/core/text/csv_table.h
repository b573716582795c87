// Surveys CSV files for queries, COPY and pods alike. docs/text-files.md has the rules.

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

/// Describes files that DuckDB can read without guessing: strict CSV in UTF-8, with each value
/// written as SQL writes its type.
struct CsvTable {
  struct File {
    /// The file to read, which is the original or a clean copy of it.
    std::string path;
    std::string_view compression = "uncompressed";
    CsvDialect dialect;
    bool crlf = false;
    bool has_header = false;
    /// For each value of a row, its position in the table's `columns`.
    std::vector<size_t> columns;

    /// A copy writes NULL as an empty value without quotes, whatever the options say.
    bool is_copy = false;
  };

  /// The columns of all files, matched by name.
  std::vector<CsvTarget> columns;
  /// The files, except those that have no line.
  std::vector<File> files;
  int64_t longest_row_bytes = 0;
  std::vector<std::string> warnings;
};

/// Whether one call of DuckDB's reader can take both files.
bool AreAlike(const CsvTable::File& a, const CsvTable::File& b);

/// Reads the local `files` in full, and makes clean copies of those that are not as CsvTable
/// promises.
arrow::Result<CsvTable> SurveyCsv(std::span<const FileInfo> files, const CsvOptions& options,
                                  CleanCopies& copies, const ReadContext& context);

}  // namespace hayfork
