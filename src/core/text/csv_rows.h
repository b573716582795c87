// Splits CSV into rows. DuckDB parses the values in the end, but its reader cannot say how a file
// is laid out without guessing from a sample, and takes only files that are regular throughout.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

struct CsvDialect {
  char delimiter = ',';
  /// The quote character, or NUL if nothing is quoted.
  char quote = '"';
  char escape = '"';
  /// Whether the spaces after a delimiter belong to the delimiter.
  bool padded = false;
  /// Outside quotes, this character starts a comment that ends with the line. NUL means none.
  char comment = '\0';
  /// The bytes after the first, if the delimiter has several. The text must outlive the dialect.
  std::string_view delimiter_rest;
};

struct CsvCell {
  std::string_view text;
  bool quoted = false;
};

class CsvRows {
 public:
  /// Appends more text, or returns false at the end.
  using Source = std::function<arrow::Result<bool>(std::string&)>;

  /// Why a row cannot be read.
  enum Fault : uint8_t { kNone, kOpenQuote, kTextAfterQuote };

  CsvRows(Source source, CsvDialect dialect);

  /// Advances to the next row, or returns false after the last. A row with a fault has no cells,
  /// and SkipLine moves past it.
  arrow::Result<bool> Next();
  arrow::Result<bool> SkipLine();

  /// Returns the row's cells, which are valid until the next call. An empty line has one cell.
  std::span<const CsvCell> cells() const { return cells_; }
  Fault fault() const { return fault_; }
  /// Returns the line on which the row starts, counting from 1.
  int64_t line() const { return line_; }
  bool spans_lines() const { return next_line_ > line_ + 1; }

  // The following describe the rows read so far.

  int64_t longest_row_bytes() const { return longest_row_bytes_; }
  bool has_returns() const { return (line_ends_ & ~kNewline) != 0; }
  /// Whether the rows follow RFC 4180, and all end in LF or all in CRLF.
  bool regular() const { return regular_ && line_ends_ <= kBoth; }

 private:
  static constexpr unsigned kNewline = 1, kBoth = 2, kReturn = 4;

  arrow::Result<bool> Read(bool as_line);
  /// These return where they stopped, which is the buffer's end if more may belong to the row.
  size_t ScanCells();
  size_t ScanQuoted(size_t at);
  size_t SkipSpaces(size_t at) const;
  bool EndsValue(size_t at) const;
  void Unescape(CsvCell& cell);
  void EndRow(size_t end);

  Source source_;
  const CsvDialect dialect_;
  std::array<bool, 256> ends_value_{};
  std::string buffer_;
  size_t at_ = 0;
  bool exhausted_ = false;
  std::vector<CsvCell> cells_;
  std::vector<size_t> escaped_cells_;
  int64_t inner_lines_ = 0;
  Fault fault_ = kNone;
  int64_t line_ = 1;
  int64_t next_line_ = 1;
  int64_t longest_row_bytes_ = 0;
  unsigned line_ends_ = 0;
  bool regular_;
};

/// Whether a row holds nothing but delimiters and spaces.
bool IsEmptyRow(std::span<const CsvCell> cells);

/// Whether a row may be a comment, because it starts with a `#` outside quotes.
inline bool StartsWithHash(std::span<const CsvCell> cells) {
  return !cells.empty() && !cells[0].quoted && cells[0].text.starts_with('#');
}

}  // namespace hayfork
