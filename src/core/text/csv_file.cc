#include "core/text/csv_file.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace hayfork {
namespace {

/// Whether a line that starts with `#` reads as a remark, rather than as a damaged row whose first
/// value is like `#1001` or `#ff0000`.
bool IsRemark(std::span<const CsvCell> cells) {
  const std::string_view text = cells[0].text.substr(1);
  if (!text.empty() && IsDecimalDigit(text.front())) return false;
  return cells.size() == 1 || text.starts_with('#') || text.find(' ') != text.npos;
}

}  // namespace

arrow::Status CsvFile::Open() {
  constexpr int64_t kSampleBytes = 128 << 10;
  constexpr int64_t kSampleLines = 8;
  ARROW_ASSIGN_OR_RAISE(input_, options_.Open(info_, "read_csv", context_.counters));

  // The sample must reach past what is skipped and what is empty.
  bool more = true;
  int64_t lines = -options_.skip.value_or(0);
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  for (size_t at = 1; more && (lines < kSampleLines || std::ssize(head_) < kSampleBytes) &&
                      std::ssize(head_) <= kMostCsvRowBytes;) {
    ARROW_RETURN_NOT_OK(context_.CheckCancelled());
    ARROW_ASSIGN_OR_RAISE(more, input_->Read(head_));
    for (; at < head_.size(); ++at)
      lines += is_break(head_[at]) && !is_break(head_[at - 1]) ? 1 : 0;
  }
  const size_t end = more ? head_.find_last_of("\r\n") : head_.size();
  if (more && lines <= 0) {
    return Invalid("no row ends within the limit of {} MiB", kMostCsvRowBytes >> 20);
  }
  ARROW_ASSIGN_OR_RAISE(layout_, FindCsvLayout(std::string_view(head_).substr(0, end), options_));
  if (layout_.names.empty() && more) {
    return Invalid("its first rows are all empty; {}", options_.HowToSet("skip"));
  }

  rows_.emplace(std::bind_front(&CsvFile::ReadText, this), layout_.dialect);
  more = true;
  for (int64_t line = 0; more && line < layout_.skipped_lines; ++line) {
    ARROW_ASSIGN_OR_RAISE(more, rows_->SkipLine());
  }
  if (layout_.has_header) ARROW_RETURN_NOT_OK(NextOfAnyWidth());
  strict_ = layout_.skipped_lines == 0 && !layout_.ragged_header && !rows_->spans_lines() &&
            options_.more_nulls.empty();
  return arrow::Status::OK();
}

arrow::Result<bool> CsvFile::ReadText(std::string& text) {
  ARROW_RETURN_NOT_OK(context_.CheckCancelled());
  if (head_.empty()) return input_->Read(text);
  text = std::exchange(head_, {});
  return true;
}

arrow::Result<bool> CsvFile::NextOfAnyWidth() {
  ARROW_ASSIGN_OR_RAISE(bool more, rows_->Next());
  while (more && rows_->fault() != CsvRows::kNone && options_.ignore_errors) {
    strict_ = false;
    ARROW_RETURN_NOT_OK(rows_->SkipLine());
    ARROW_ASSIGN_OR_RAISE(more, rows_->Next());
  }
  cells_ = rows_->cells();
  if (!more || rows_->fault() == CsvRows::kNone) return more;
  return Invalid("line {}: {}; if its quotes are plain text, {} to ''", line(),
                 rows_->fault() == CsvRows::kOpenQuote ? "a quote is never closed"
                                                       : "text follows a closing quote",
                 options_.HowToSet("quote"));
}

bool CsvFile::KeepsEmptyRows() const {
  if (options_.nullstr == "") return true;
  // A blank line in a list of keys is no key.
  const bool is_key_list =
      options_.is_list || (options_.targets.empty() && !layout_.has_header && !options_.header);
  if (layout_.names.size() == 1 && (is_key_list || !null_.empty())) return false;
  // Databases write a row of NULLs so, and a spreadsheet an unused row; but only that ends it in
  // CRLF.
  return !rows_->has_returns() && std::ranges::all_of(options_.targets, &CsvTarget::nullable);
}

arrow::Result<bool> CsvFile::Next() {
  const size_t width = layout_.names.size();
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const bool more, NextOfAnyWidth());
    if (!more) return false;
    if (IsEmptyRow(cells_)) {
      const bool may_be_nulls = cells_.size() == width;
      if (may_be_nulls && empty_rows_++ == 0) first_empty_line_ = line();
      if (may_be_nulls && KeepsEmptyRows()) return true;
      strict_ &= !may_be_nulls && cells_.size() == 1 && cells_[0].text.empty() && line() > 1;
    } else if (cells_.size() == width) {
      has_hashed_values_ |= cells_[0].text.starts_with('#');
      if (width == 1 && first_spaced_line_ == 0 && !cells_[0].quoted &&
          TrimSpaces(cells_[0].text) != cells_[0].text) {
        first_spaced_line_ = line();
      }
      return true;
    } else if (StartsWithHash(cells_) && IsRemark(cells_) && !has_hashed_values_ &&
               !options_.null_padding) {
      strict_ = false;
      if (comments_++ == 0) first_comment_line_ = line();
    } else if (options_.null_padding && cells_.size() < width) {
      strict_ = false;
      padded_.assign(cells_.begin(), cells_.end());
      padded_.resize(width, {null_});
      cells_ = padded_;
      return true;
    } else if (options_.ignore_errors) {
      strict_ = false;
    } else {
      const char delimiter = layout_.dialect.delimiter;
      const std::string remedy =
          StartsWithHash(cells_)
              ? fmt::format("if it is a comment, {} to '#'", options_.HowToSet("comment"))
              : fmt::format("if the delimiter is not {}, {}",
                            delimiter == '\t' ? "a tab" : fmt::format("\"{}\"", delimiter),
                            options_.HowToSet("delimiter"));
      return Invalid("line {}: expected {} values, as in the {}, but found {}; {}", line(), width,
                     layout_.has_header ? "header" : "first row", cells_.size(), remedy);
    }
  }
}

std::vector<std::string> CsvFile::Warnings() const {
  std::vector<std::string> warnings = layout_.warnings;
  if (empty_rows_ > 0 && !options_.nullstr) {
    const std::string rows =
        fmt::format("empty rows ({}, from line {})", empty_rows_, first_empty_line_);
    warnings.push_back(
        KeepsEmptyRows()
            ? fmt::format("{} are read as NULLs; a query can leave them out with WHERE", rows)
            : fmt::format("{} are left out; to read them as NULLs, {} to ''", rows,
                          options_.HowToSet("nullstr")));
  }
  if (comments_ > 0) {
    warnings.push_back(
        fmt::format("rows that start with # ({}, from line {}) are left out as comments", comments_,
                    first_comment_line_));
  }
  if (first_spaced_line_ > 0) {
    warnings.push_back(
        fmt::format("line {} has spaces around its value; text keeps them, unless "
                    "trim() is applied",
                    first_spaced_line_));
  }
  return warnings;
}

}  // namespace hayfork
