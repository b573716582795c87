#include "core/text/csv_rows.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/text/spelling.h"

namespace hayfork {

CsvRows::CsvRows(Source source, CsvDialect dialect)
    : source_(std::move(source)),
      dialect_(dialect),
      regular_(!dialect.padded && dialect.escape == dialect.quote && dialect.comment == '\0' &&
               dialect.delimiter_rest.empty()) {
  if (dialect.comment != '\0') ends_value_[static_cast<uint8_t>(dialect.comment)] = true;
  for (const char c : {dialect.delimiter, '\r', '\n'}) ends_value_[static_cast<uint8_t>(c)] = true;
}

arrow::Result<bool> CsvRows::Next() {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const bool more, Read(false));
    // A line that is all comment has no cells.
    if (!more || !cells_.empty() || fault_ != kNone) return more;
  }
}

arrow::Result<bool> CsvRows::SkipLine() { return Read(true); }

arrow::Result<bool> CsvRows::Read(bool as_line) {
  line_ = next_line_;
  while (!exhausted_ || at_ < buffer_.size()) {
    cells_.clear();
    escaped_cells_.clear();
    inner_lines_ = 0;
    fault_ = kNone;
    const size_t end =
        as_line ? std::min(buffer_.find_first_of("\r\n", at_), buffer_.size()) : ScanCells();
    if (std::cmp_greater(end - at_, kMostCsvRowBytes)) {
      return Invalid("line {}: the row is longer than the limit of {} MiB{}", line_,
                     kMostCsvRowBytes >> 20, fault_ == kOpenQuote ? "; is a quote left open?" : "");
    }
    if (std::ssize(cells_) > kMostColumns) {
      return Invalid("line {}: the row has more than the limit of {} values", line_, kMostColumns);
    }
    // One byte further tells CR from CRLF.
    if (exhausted_ || end + 1 < buffer_.size()) {
      if (fault_ == kNone) EndRow(end);
      if (fault_ != kNone) cells_.clear();
      return true;
    }
    // Doubling keeps a long row from being scanned more than twice over.
    buffer_.erase(0, std::exchange(at_, 0));
    const size_t wanted = std::min<size_t>(2 * buffer_.size(), kMostCsvRowBytes + 1);
    do {
      ARROW_ASSIGN_OR_RAISE(const bool more, source_(buffer_));
      exhausted_ = !more;
    } while (!exhausted_ && buffer_.size() <= wanted);
  }
  return false;
}

size_t CsvRows::SkipSpaces(size_t at) const {
  while (buffer_[at] == ' ' && dialect_.delimiter != ' ') ++at;
  return at;
}

inline bool CsvRows::EndsValue(size_t at) const {
  return ends_value_[static_cast<uint8_t>(buffer_[at])] &&
         (dialect_.delimiter_rest.empty() || buffer_[at] != dialect_.delimiter ||
          std::string_view(buffer_).substr(at + 1).starts_with(dialect_.delimiter_rest));
}

size_t CsvRows::ScanCells() {
  const char* const data = buffer_.data();
  const size_t size = buffer_.size();
  for (size_t at = at_;; at += 1 + dialect_.delimiter_rest.size()) {
    const size_t first = data[at] == ' ' ? SkipSpaces(at) : at;
    if (data[first] == dialect_.quote && dialect_.quote != '\0') {
      regular_ &= first == at;
      at = ScanQuoted(first + 1);
      if (fault_ != kNone) return at;
    } else {
      const size_t start = dialect_.padded ? first : at;
      for (at = first; at < size && !EndsValue(at);) ++at;
      cells_.push_back({{data + start, at - start}});
    }
    if (dialect_.comment != '\0' && data[at] == dialect_.comment) {
      CsvCell& last = cells_.back();
      if (!last.quoted) last.text = last.text.substr(0, last.text.find_last_not_of(' ') + 1);
      if (cells_.size() == 1 && IsEmptyRow(cells_)) cells_.clear();
      return std::min(buffer_.find_first_of("\r\n", at), size);
    }
    if (at == size || data[at] != dialect_.delimiter || std::ssize(cells_) > kMostColumns) {
      return at;
    }
  }
}

size_t CsvRows::ScanQuoted(size_t at) {
  const char* const data = buffer_.data();
  const size_t start = at;
  bool escaped = false;
  for (; at < buffer_.size(); ++at) {
    const char c = data[at];
    if (c == dialect_.quote || c == dialect_.escape) {
      const bool escapes = data[at + 1] == dialect_.quote || data[at + 1] == c;
      if (!escapes && c == dialect_.quote) break;
      escaped |= escapes;
      at += escapes ? 1 : 0;
    } else if (c == '\n' || (c == '\r' && data[at + 1] != '\n')) {
      ++inner_lines_;
    }
  }
  if (at == buffer_.size()) {
    fault_ = kOpenQuote;
    return at;
  }
  if (escaped) escaped_cells_.push_back(cells_.size());
  cells_.push_back({{data + start, at - start}, true});
  const size_t end = SkipSpaces(at + 1);
  regular_ &= end == at + 1;
  if (end < buffer_.size() && !EndsValue(end)) {
    fault_ = kTextAfterQuote;
  }
  return end;
}

void CsvRows::Unescape(CsvCell& cell) {
  char* const text = buffer_.data() + (cell.text.data() - buffer_.data());
  size_t kept = 0;
  for (size_t at = 0; at < cell.text.size(); ++at) {
    const char c = text[at];
    const bool escapes = (c == dialect_.quote || c == dialect_.escape) &&
                         (text[at + 1] == dialect_.quote || text[at + 1] == c);
    text[kept++] = text[escapes ? ++at : at];
  }
  cell.text = {text, kept};
}

void CsvRows::EndRow(size_t end) {
  for (const size_t cell : escaped_cells_) Unescape(cells_[cell]);
  longest_row_bytes_ = std::max(longest_row_bytes_, static_cast<int64_t>(end - at_));
  next_line_ += inner_lines_ + 1;
  at_ = end;
  if (end == buffer_.size()) return;
  const bool both = buffer_[end] == '\r' && buffer_[end + 1] == '\n';
  line_ends_ |= both ? kBoth : buffer_[end] == '\r' ? kReturn : kNewline;
  at_ += both ? 2 : 1;
}

bool IsEmptyRow(std::span<const CsvCell> cells) {
  return std::ranges::all_of(
      cells, [](const CsvCell& cell) { return !cell.quoted && TrimSpaces(cell.text).empty(); });
}

}  // namespace hayfork
