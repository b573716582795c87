#include "pod/csv_check.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "base/error.h"

namespace hayfork {
namespace {

bool StartsWithShortDate(std::string_view value) {
  for (int part = 0; part < 3; ++part) {
    const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    if (digits == 0 || digits > (part == 0 ? 3 : 2)) return false;
    if (part == 2) break;
    if (digits == value.size() || (value[digits] != '-' && value[digits] != '/')) return false;
    value.remove_prefix(digits + 1);
  }
  return true;
}

constexpr size_t kLongIntegerDigits = 16;

bool StartsWithLongInteger(std::string_view value) {
  if (value.starts_with('-') || value.starts_with('+')) value.remove_prefix(1);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return value.size() >= kLongIntegerDigits &&
         std::ranges::all_of(value.substr(0, kLongIntegerDigits), is_digit);
}

class CsvScanner {
 public:
  CsvScanner(char delimiter, char quote, char escape)
      : delimiter_(delimiter), quote_(quote), escape_(escape) {}

  arrow::Status Feed(std::string_view bytes) {
    for (const char c : bytes) {
      const bool after_return = std::exchange(previous_, c) == '\r';
      if (c == '\r' || (c == '\n' && !after_return)) ++line_;
      if (after_return && row_bytes_ == 0) {
        line_ends_ |= c == '\n' ? kBoth : kReturn;
        if (c == '\n') continue;
      }
      const bool line_break = c == '\n' || c == '\r';
      if (InQuotes(c)) {
        ++row_bytes_;
        shape_.mixed_line_ends |= line_break && shape_.rows == 0;
        if (c != quote_) AddToValue(c);
      } else if (line_break) {
        if (c == '\n') line_ends_ |= kNewline;
        ARROW_RETURN_NOT_OK(EndRow());
      } else if (c == delimiter_) {
        ++row_bytes_;
        ++values_;
        EndValue();
      } else {
        ++row_bytes_;
        if (c == ' ' && state_ != kPlain) continue;
        if (state_ == kAfterQuote) return Invalid("line {}: text follows a closing quote", line_);
        state_ = kPlain;
        AddToValue(c);
      }
    }
    return arrow::Status::OK();
  }

  arrow::Result<CsvShape> Finish() {
    if (state_ == kQuoted || state_ == kEscaped) {
      return Invalid("line {}: a quote is never closed", row_line_);
    }
    ARROW_RETURN_NOT_OK(EndRow());
    shape_.mixed_line_ends |= std::popcount(line_ends_) > 1;
    return shape_;
  }

 private:
  enum State : uint8_t { kValueStart, kPlain, kQuoted, kEscaped, kAfterQuote };
  static constexpr unsigned kNewline = 1, kReturn = 2, kBoth = 4;

  /// Whether `c` belongs to a quoted value.
  bool InQuotes(char c) {
    if (state_ == kQuoted) {
      if (c == escape_) state_ = kEscaped;
      if (c == quote_) state_ = kAfterQuote;
      return true;
    }
    if (state_ == kEscaped || (c == quote_ && state_ != kPlain)) {
      state_ = kQuoted;
      return true;
    }
    return false;
  }

  void AddToValue(char c) {
    if (head_size_ < head_.size()) head_[head_size_++] = c;
  }

  void EndValue() {
    const std::string_view head(head_.data(), std::exchange(head_size_, 0));
    shape_.has_short_dates |= StartsWithShortDate(head);
    shape_.has_quoted_empties |= state_ == kAfterQuote && head.empty();
    shape_.has_long_integers |= StartsWithLongInteger(head);
    state_ = kValueStart;
  }

  arrow::Status EndRow() {
    EndValue();
    if (row_bytes_ == 0 && shape_.rows == 0) ++shape_.leading_blank_lines;
    if (row_bytes_ > 0) {
      if (shape_.rows++ == 0) columns_ = values_;
      if (values_ != columns_) {
        return Invalid("line {}: expected {} values, as in the first row, but found {}", row_line_,
                       columns_, values_);
      }
      shape_.longest_row_bytes = std::max(shape_.longest_row_bytes, row_bytes_);
    }
    values_ = 1;
    row_bytes_ = 0;
    row_line_ = line_;
    return arrow::Status::OK();
  }

  const char delimiter_;
  const char quote_;
  const char escape_;
  State state_ = kValueStart;
  /// The start of the current value.
  std::array<char, 1 + kLongIntegerDigits> head_{};
  size_t head_size_ = 0;
  char previous_ = '\0';
  unsigned line_ends_ = 0;
  int64_t line_ = 1;
  int64_t row_line_ = 1;
  int64_t row_bytes_ = 0;
  int64_t values_ = 1;
  int64_t columns_ = 0;
  CsvShape shape_;
};

arrow::Result<CsvShape> Scan(const DatasetFiles& source, const FileInfo& file) {
  constexpr int64_t kBlockBytes = 1 << 20;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::unique_ptr<arrow::util::Codec> codec;
  ARROW_ASSIGN_OR_RAISE(auto opened, source.file_system.Open(file, source.counters));
  std::shared_ptr<arrow::io::InputStream> input = AsArrowFile(std::move(opened), source.counters);
  if (const auto compression = source.CompressionOf(file); compression != FileCompression::kNone) {
    ARROW_ASSIGN_OR_RAISE(codec, arrow::util::Codec::Create(compression == FileCompression::kGzip
                                                                ? arrow::Compression::GZIP
                                                                : arrow::Compression::ZSTD));
    ARROW_ASSIGN_OR_RAISE(input, arrow::io::CompressedInputStream::Make(codec.get(), input));
  }
  const CsvDialect& dialect = source.spec.csv;
  CsvScanner scanner(CsvDelimiter(source), dialect.quote, dialect.escape.value_or(dialect.quote));
  for (bool first = true;; first = false) {
    ARROW_ASSIGN_OR_RAISE(const auto block, input->Read(kBlockBytes));
    if (block->size() == 0) return scanner.Finish();
    std::string_view bytes(*block);
    if (first && bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
    ARROW_RETURN_NOT_OK(scanner.Feed(bytes));
  }
}

}  // namespace

char CsvDelimiter(const DatasetFiles& source) {
  return source.spec.csv.delimiter.value_or(source.format == FileFormat::kTsv ? '\t' : ',');
}

arrow::Result<CsvShape> CheckCsv(const DatasetFiles& source, const FileInfo& file) {
  return At(fmt::format("cannot read \"{}\" as CSV", file.path), Scan(source, file));
}

}  // namespace hayfork
