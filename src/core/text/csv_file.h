#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/read_context.h"
#include "core/text/csv_layout.h"

namespace hayfork {

/// Reads the data rows of one local CSV file, leaving out titles, the header, comments and unused
/// rows. The constructor's arguments must outlive it.
class CsvFile {
 public:
  CsvFile(const FileInfo& info, const CsvOptions& options, const ReadContext& context)
      : info_(info), options_(options), context_(context) {}
  CsvFile(const CsvFile&) = delete;
  CsvFile& operator=(const CsvFile&) = delete;

  arrow::Status Open();
  const CsvLayout& layout() const { return layout_; }
  std::string_view compression() const { return input_->compression(); }

  /// Advances to the next row, or returns false after the last. A row that does not fit the layout
  /// is an error that names its line.
  arrow::Result<bool> Next();
  /// Returns the current row, with a cell for each of the layout's names.
  std::span<const CsvCell> cells() const { return cells_; }
  int64_t line() const { return rows_->line(); }

  bool IsNull(const CsvCell& cell) const {
    return (cell.text == null_ || std::ranges::count(options_.more_nulls, cell.text) > 0) &&
           (!cell.quoted || has_quoted_nulls_);
  }

  // The following are valid after the last row.

  /// Whether any reader of CSV would have given the same rows.
  bool is_strict() const { return strict_ && rows_->regular() && input_->decoder().is_utf8(); }
  bool has_returns() const { return rows_->has_returns(); }
  int64_t longest_row_bytes() const { return rows_->longest_row_bytes(); }
  std::vector<std::string> Warnings() const;

 private:
  arrow::Result<bool> ReadText(std::string& text);
  arrow::Result<bool> NextOfAnyWidth();
  bool KeepsEmptyRows() const;

  const FileInfo& info_;
  const CsvOptions& options_;
  const ReadContext& context_;
  const std::string null_ = options_.nullstr.value_or("");
  const bool has_quoted_nulls_ = options_.has_quoted_nulls();
  std::optional<TextInput> input_;
  /// The start of the file, which was read to find the layout.
  std::string head_;
  CsvLayout layout_;
  std::optional<CsvRows> rows_;
  std::span<const CsvCell> cells_;
  /// The cells of a short row, padded with NULLs.
  std::vector<CsvCell> padded_;
  bool strict_ = true;
  /// Counts the empty rows of the table's width, which may have been rows of NULLs.
  int64_t empty_rows_ = 0;
  int64_t first_empty_line_ = 0;
  int64_t comments_ = 0;
  int64_t first_comment_line_ = 0;
  /// Whether a data row has started with `#`, as the id `#1001` does. No later row is then a
  /// comment.
  bool has_hashed_values_ = false;
  /// The first line in a list of keys whose value has spaces around it, and so would match nothing.
  int64_t first_spaced_line_ = 0;
};

}  // namespace hayfork
