#include "core/text/csv_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr size_t kSampledRows = 200;

bool IsDateText(std::string_view text) {
  std::string plain;
  return ReadTime(text, DateOrder::kDayFirst, plain) ||
         ReadTime(text, DateOrder::kMonthFirst, plain);
}

/// Whether the text is a number, a date, a time or a boolean, and so is unlikely to be a name.
bool IsTypedValue(std::string_view text) {
  std::string plain;
  return IsBooleanWord(text) || ReadNumber(text, '.', plain) || ReadNumber(text, ',', plain) ||
         IsDateText(text);
}

/// Whether the text is a word for NULL, which may stand among numbers and is not a name.
bool MeansMissingValue(std::string_view text) {
  constexpr std::string_view kWords[] = {"NA",   "N/A",  "n/a", "#N/A", "NULL",
                                         "null", "None", "\\N", "-",    "?"};
  return std::ranges::count(kWords, text) > 0;
}

struct SampledRow {
  int64_t line = 0;
  /// The trimmed values. There are none if the row's quotes are broken.
  std::vector<std::string> cells;
  std::vector<bool> typed;
  size_t filled = 0;
  bool follows_empty = false;
  bool commented = false;
  size_t quoted = 0;
  /// Whether a space follows each delimiter.
  bool padded = false;

  size_t width() const { return cells.size(); }
  bool has_text(size_t column) const { return !cells[column].empty() && !typed[column]; }
};

/// Returns the first rows of `sample` that are not empty.
arrow::Result<std::vector<SampledRow>> SampleRows(std::string_view sample, CsvDialect dialect,
                                                  int64_t skip) {
  constexpr size_t kPieceBytes = 16 << 10;
  const auto next_piece = [&](std::string& text) {
    const std::string_view piece = sample.substr(0, kPieceBytes);
    sample.remove_prefix(piece.size());
    text += piece;
    return !piece.empty();
  };
  CsvRows rows(next_piece, dialect);
  std::vector<SampledRow> sampled;
  bool after_empty = false;
  for (int64_t done = 0; sampled.size() < kSampledRows; ++done) {
    ARROW_ASSIGN_OR_RAISE(const bool more, done < skip ? rows.SkipLine() : rows.Next());
    // The sample may end within quotes.
    if (!more || (rows.fault() == CsvRows::kOpenQuote && !sampled.empty())) break;
    const std::span<const CsvCell> cells = rows.cells();
    const bool empty = done < skip || (!cells.empty() && IsEmptyRow(cells));
    const bool follows_empty = std::exchange(after_empty, empty);
    if (empty) continue;
    SampledRow& row = sampled.emplace_back(SampledRow{.line = rows.line(),
                                                      .follows_empty = follows_empty,
                                                      .commented = StartsWithHash(cells),
                                                      .padded = cells.size() > 1});
    for (const CsvCell& cell : cells) {
      const std::string_view text = TrimSpaces(cell.text);
      row.padded &= row.cells.empty() || cell.quoted || cell.text.starts_with(' ');
      row.quoted += cell.quoted ? 1 : 0;
      row.filled += text.empty() ? 0 : 1;
      row.cells.emplace_back(text);
      row.typed.push_back(IsTypedValue(text));
    }
    row.padded &= std::ranges::any_of(
        cells, [](const CsvCell& cell) { return !cell.quoted && cell.text.starts_with(' '); });
    if (cells.empty()) ARROW_RETURN_NOT_OK(rows.SkipLine());
  }
  return sampled;
}

/// Holds the sample as one dialect reads it, and judges how well that dialect fits.
class DialectTrial {
 public:
  DialectTrial(CsvDialect dialect, std::vector<SampledRow> rows, const CsvOptions& options)
      : dialect_(dialect), rows_(std::move(rows)), width_(UsualWidth()) {
    if (rows_.empty()) return;
    if (!options.skip && options.detects_layout && !options.null_padding && width_ > 0)
      first_ = PassTitles(options);
    if (!DiffersByLastDelimiter()) width_ = first().width();
    for (const SampledRow& row : rows_) {
      if (options.null_padding) width_ = std::max(width_, row.width());
    }
  }

  const CsvDialect& dialect() const { return dialect_; }
  bool empty() const { return rows_.empty(); }
  size_t rows() const { return rows_.size(); }
  size_t width() const { return width_; }
  size_t titles() const { return first_; }
  const SampledRow& top() const { return rows_.front(); }
  const SampledRow& first() const { return rows_[first_]; }

  /// The share of the rows that have the table's width.
  double Fit() const {
    const auto misfits = std::ranges::count_if(Below(first_), [&](const SampledRow& row) {
      return row.width() != width_ && !row.commented;
    });
    return width_ == 0 ? 0 : 1 - Share(misfits, rows_.size() - first_);
  }

  double TypedShare() const {
    int64_t typed = 0;
    for (const SampledRow& row : rows_) typed += std::ranges::count(row.typed, true);
    return Share(typed, rows_.size() * width_);
  }

  /// The cells of `column` under row `row`, where they are filled.
  std::vector<std::string_view> ValuesBelow(size_t row, size_t column) const {
    std::vector<std::string_view> values;
    for (const SampledRow& each : Below(row)) {
      if (each.width() != width_ || each.cells[column].empty()) continue;
      values.push_back(each.cells[column]);
    }
    return values;
  }

  /// Whether the row has text over a column of typed values.
  bool HeadsTypedColumn(size_t row) const {
    for (size_t column = 0; column < std::min(width_, rows_[row].width()); ++column) {
      if (!rows_[row].has_text(column) || MeansMissingValue(rows_[row].cells[column])) continue;
      const auto values = ValuesBelow(row, column);
      if (2 * std::ranges::count_if(values, IsTypedValue) > std::ssize(values)) return true;
    }
    return false;
  }

 private:
  static double Share(int64_t part, size_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1));
  }

  std::span<const SampledRow> Below(size_t row) const { return std::span(rows_).subspan(row + 1); }

  /// Returns the width of the rows that hold the most cells between them.
  size_t UsualWidth() const {
    std::map<size_t, size_t> cells = {{0, 0}};
    for (const SampledRow& row : rows_) cells[row.width()] += row.commented ? 0 : row.width();
    return std::ranges::max_element(cells, {}, [](auto& entry) { return entry.second; })->first;
  }

  /// Returns the row at which the table starts.
  size_t PassTitles(const CsvOptions& options) const {
    size_t row = 0;
    const size_t last = rows_.size() - 1;
    while (row < last && rows_[row].commented && rows_[row].width() != width_) ++row;
    const size_t comments = row;
    const auto is_slight = [&](const SampledRow& each) {
      return 2 * each.filled <= width_ || (each.width() < width_ && each.filled <= 2);
    };
    while (row < last && is_slight(rows_[row])) ++row;
    const SampledRow& header = rows_[row];
    if (options.header == false || row == comments || header.width() != width_ ||
        is_slight(header)) {
      return comments;
    }
    // The top row may be a header as pandas writes it, whose index has no name.
    const SampledRow& top = rows_[comments];
    if (top.width() == width_ && top.cells[0].empty() && !header.follows_empty) return comments;
    const auto titles = std::span(rows_).subspan(comments, row - comments);
    // A pod's file is likelier to have one column, with such a delimiter in its values.
    const bool expected = options.place != CsvOptions::kPod || options.delimiter ||
                          options.tabs_first || dialect_.delimiter == ',';
    const bool lone_lines = expected && std::ranges::all_of(titles, [](const SampledRow& each) {
                              return each.width() <= 1;
                            });
    const bool sparse = std::ranges::all_of(titles, [](auto& each) { return each.filled <= 1; });
    const bool all_names = std::ranges::count(header.typed, true) == 0;
    const bool sure =
        all_names ? header.follows_empty || HeadsTypedColumn(row) || (lone_lines && width_ > 2)
                  : header.follows_empty && sparse && header.has_text(0);
    return sure ? row : comments;
  }

  bool DiffersByLastDelimiter() const {
    if (width_ > 0 && first().width() == width_ + 1) return first().cells.back().empty();
    const auto ends_empty = [&](const SampledRow& row) {
      return row.width() == width_ && row.cells.back().empty();
    };
    return first().width() + 1 == width_ && width_ > 2 &&
           std::ranges::all_of(Below(first_), ends_empty);
  }

  CsvDialect dialect_;
  std::vector<SampledRow> rows_;
  size_t width_;
  size_t first_ = 0;
};

/// Returns a text that is equal for two ids of one kind, or "" for what may be a name. With
/// `loosely`, `user7` and `user12` are of one kind.
std::string IdShape(std::string_view text, bool loosely) {
  constexpr size_t kShortestHexId = 8;
  if (text.find('@', 1) != std::string_view::npos) return "@";
  if (text.size() >= kShortestHexId &&
      text.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos) {
    return "0";
  }
  std::string letters(text);
  const size_t digits = std::erase_if(letters, IsDecimalDigit);
  return loosely && digits > 0 ? letters + "0" : "";
}

/// Normalises a name, so that `First Name` equals `first_name`.
std::string BareName(std::string_view name) {
  std::string bare = AsciiLower(name);
  std::erase_if(bare, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return bare;
}

bool IsYear(std::string_view text) {
  return text.size() == 4 && (text.starts_with("19") || text.starts_with("20")) &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Whether the first row names columns by years or dates, as a pivot table's does, or by their
/// positions after an unnamed index, as pandas does.
bool HasTypedNames(const DialectTrial& trial) {
  const SampledRow& first = trial.first();
  std::set<std::string_view> labels;
  bool positions = first.width() > 1 && first.cells[0].empty();
  bool only_labels = true;
  for (size_t column = 0; column < std::min(trial.width(), first.width()); ++column) {
    const std::string& cell = first.cells[column];
    positions &= column == 0 || cell == std::to_string(column - 1);
    if (!first.typed[column]) continue;
    const auto values = trial.ValuesBelow(trial.titles(), column);
    const auto is_label = IsYear(cell) ? IsYear : IsDateText;
    only_labels &= is_label(cell) && labels.insert(cell).second &&
                   2 * std::ranges::count_if(values, is_label) < std::ssize(values);
  }
  return positions || (only_labels && labels.size() > 1);
}

std::optional<bool> HeadsTargets(const SampledRow& first, const CsvOptions& options) {
  const auto& targets = options.targets;
  const size_t width = std::min(first.width(), targets.size());
  std::optional<bool> heads;
  std::set<std::string> names;
  for (const CsvTarget& target : targets) names.insert(BareName(target.name));
  size_t same_names = 0;
  for (size_t i = 0; i < width; ++i) {
    const std::string& cell = first.cells[i];
    same_names += names.contains(BareName(cell)) ? 1 : 0;
    if (targets[i].kind == CsvTarget::kText || cell.empty() || cell == options.nullstr) continue;
    const char start = AsciiLower(cell.front());
    const bool word = (start >= 'a' && start <= 'z') || start == '_' || (start & 0x80) != 0;
    const bool may_be_boolean = targets[i].kind == CsvTarget::kOther && cell.size() == 1;
    heads = heads == true || (word && first.has_text(i) && !MeansMissingValue(cell) &&
                              !may_be_boolean && IdShape(cell, false).empty());
  }
  return same_names == width || (same_names > 0 && !heads) ? true : heads;
}

/// Returns nothing if the first row is text like the rows below it, and so may be either.
std::optional<bool> LooksLikeHeader(const DialectTrial& trial, const CsvOptions& options) {
  const SampledRow& first = trial.first();
  if (!options.targets.empty()) {
    if (const std::optional<bool> heads = HeadsTargets(first, options)) return heads;
  }
  if (options.is_list && trial.width() == 1) {
    const auto values = trial.ValuesBelow(trial.titles(), 0);
    return trial.HeadsTypedColumn(trial.titles()) && std::ranges::all_of(values, IsTypedValue);
  }
  if (trial.HeadsTypedColumn(trial.titles()) || HasTypedNames(trial)) return true;
  for (size_t column = 0; column < std::min(trial.width(), first.width()); ++column) {
    const std::string& cell = first.cells[column];
    const auto values = trial.ValuesBelow(trial.titles(), column);
    // `t` and `no` are likelier names than values.
    if (first.typed[column] && (!IsBooleanWord(cell) || !values.empty()) &&
        std::ranges::all_of(values, IsBooleanWord(cell) ? IsBooleanWord : IsTypedValue)) {
      return false;
    }
    const bool loosely = trial.width() == 1 && !values.empty();
    const std::string shape = IdShape(cell, loosely);
    const auto alike = [&](std::string_view value) { return IdShape(value, loosely) == shape; };
    if (!shape.empty() && std::ranges::all_of(values, alike)) return false;
  }
  return std::nullopt;
}

arrow::Result<bool> StartsWithHeader(const DialectTrial& trial, const CsvOptions& options) {
  if (options.header || !options.detects_layout) return options.header.value_or(false);
  if (const std::optional<bool> heads = LooksLikeHeader(trial, options)) return *heads;
  // A header that gives the columns their names is seen in the result. One that is dropped is not.
  if (options.targets.empty() && options.names.empty()) return true;
  const std::vector<std::string>& cells = trial.first().cells;
  for (size_t i = 0; i < std::min(cells.size(), options.names.size()); ++i) {
    if (BareName(cells[i]) == BareName(options.names[i])) return true;
  }
  if (options.place != CsvOptions::kCopy && !options.targets.empty()) return false;
  return Invalid(
      "line {}, which starts with \"{:.40}\", may be a header or a row; {} to true or false",
      trial.first().line, cells.empty() ? "" : cells.front(), options.HowToSet("header"));
}

/// Lists the ways of quoting that the sample may use, starting with RFC 4180's.
std::vector<CsvDialect> QuotingsToTry(std::string_view sample, char delimiter,
                                      const CsvOptions& options) {
  const char quote = options.quote.value_or('"');
  const char escape = options.escape.value_or('\0');
  std::vector<CsvDialect> dialects = {
      {delimiter, quote, escape == '\0' || quote == '\0' ? quote : escape}};
  if (!options.escape && quote != '\0' && sample.find(std::string{'\\', quote}) != sample.npos) {
    dialects.push_back({delimiter, quote, '\\'});
  }
  if (options.quote || options.escape || !options.detects_layout) return dialects;
  if (sample.find('\'') != sample.npos) dialects.push_back({delimiter, '\'', '\''});
  // A pod's CSV has quotes unless the pod says otherwise.
  if ((delimiter == '\t' || options.place != CsvOptions::kPod) && sample.find('"') != sample.npos) {
    dialects.push_back({delimiter, '\0', '\0'});
  }
  return dialects;
}

arrow::Result<DialectTrial> TryDelimiter(std::string_view sample, char delimiter, int64_t skip,
                                         const CsvOptions& options) {
  std::vector<DialectTrial> trials;
  for (CsvDialect dialect : QuotingsToTry(sample, delimiter, options)) {
    dialect.comment = options.comment;
    dialect.delimiter_rest = options.delimiter_rest;
    ARROW_ASSIGN_OR_RAISE(auto rows, SampleRows(sample, dialect, skip));
    DialectTrial trial(dialect, std::move(rows), options);
    // Two apostrophes must not make one row of the lines between them.
    const bool unproven =
        dialect.quote == '\'' && !trials.empty() &&
        (trial.empty() || (trial.first().quoted == 0 && trial.rows() != trials[0].rows()));
    if (trials.empty() || (trial.Fit() == 1 && !unproven)) trials.push_back(std::move(trial));
  }
  const auto rank = [](const DialectTrial& trial) {
    return std::pair(trial.empty() ? 0 : trial.Fit(), !trial.empty() && trial.first().quoted > 0);
  };
  return std::move(*std::ranges::max_element(trials, {}, rank));
}

arrow::Result<DialectTrial> ChooseDelimiter(std::string_view sample, int64_t skip,
                                            const CsvOptions& options, CsvLayout& layout) {
  // Commas come last, as they are the likeliest to stand within values.
  constexpr std::string_view kDelimiters = "\t;|,";
  std::vector<DialectTrial> trials;
  for (const char delimiter : kDelimiters) {
    if (sample.find(delimiter) == std::string_view::npos) continue;
    ARROW_ASSIGN_OR_RAISE(auto trial, TryDelimiter(sample, delimiter, skip, options));
    if (trial.empty() || trial.width() <= 1) continue;
    if (delimiter == '\t' && options.tabs_first) return trial;
    trials.push_back(std::move(trial));
  }
  const auto fits = [](const DialectTrial& trial) { return trial.Fit() == 1; };
  if (trials.empty() || (options.targets.size() == 1 && std::ranges::none_of(trials, fits))) {
    // One column, whose values may hold commas.
    const bool has_commas = sample.find(',') != std::string_view::npos;
    return TryDelimiter(sample, has_commas ? '\t' : ',', skip, options);
  }
  const auto plausibility = [&](const DialectTrial& trial) {
    return std::tuple(trial.Fit(), trial.width() == options.targets.size(), ~trial.titles());
  };
  const auto best = std::ranges::max_element(trials, {}, [&](const DialectTrial& trial) {
    const bool usual = options.place == CsvOptions::kPod && trial.dialect().delimiter == ',';
    return std::tuple(plausibility(trial), usual, trial.TypedShare(), trial.width());
  });
  const auto as_good = [&](const auto& each) { return plausibility(each) == plausibility(*best); };
  if (std::ranges::count_if(trials, as_good) > 1 && best->dialect().delimiter != '\t') {
    layout.warnings.push_back(
        fmt::format("more than one delimiter fits, and \"{}\" is taken; to "
                    "choose, {}",
                    best->dialect().delimiter, options.HowToSet("delimiter")));
  }
  return std::move(*best);
}

/// Returns the delimiter of a first line such as `sep=;`, which is there for Excel.
std::optional<char> DeclaredDelimiter(std::string_view sample) {
  std::string_view line = sample.substr(0, sample.find_first_of("\r\n"));
  if (line.size() > 2 && line.starts_with('"')) line = line.substr(1, line.size() - 2);
  if (!SameName(line.substr(0, 4), "sep=") || line.size() != 5) return std::nullopt;
  return line.back();
}

}  // namespace

arrow::Result<CsvLayout> FindCsvLayout(std::string_view sample, const CsvOptions& options) {
  CsvLayout layout;
  const std::optional<char> declared = DeclaredDelimiter(sample);
  std::optional<char> delimiter = options.delimiter ? options.delimiter : declared;
  if (!delimiter && !options.detects_layout) delimiter = ',';
  const int64_t skip = options.skip.value_or(declared ? 1 : 0);
  ARROW_ASSIGN_OR_RAISE(const DialectTrial trial,
                        delimiter ? TryDelimiter(sample, *delimiter, skip, options)
                                  : ChooseDelimiter(sample, skip, options, layout));
  layout.dialect = trial.dialect();
  layout.skipped_lines = skip;
  if (trial.empty()) return layout;

  const SampledRow& first = trial.first();
  ARROW_ASSIGN_OR_RAISE(layout.has_header, StartsWithHeader(trial, options));
  // Empty lines above the first row may be rows themselves.
  if (layout.has_header || trial.titles() > 0) layout.skipped_lines = first.line - 1;
  layout.dialect.padded = layout.has_header && first.padded;
  if (layout.has_header) layout.names = first.cells;
  layout.names.resize(std::max<size_t>(trial.width(), 1));
  layout.ragged_header = first.width() != trial.width();
  if (layout.dialect.quote == '\0' && !options.quote && layout.dialect.delimiter != '\t') {
    layout.warnings.push_back("its quotes are read as plain text, since some close within a value");
  }
  if (trial.titles() > 0) {
    layout.warnings.push_back(fmt::format(
        "the table is taken to start at line {}, below \"{:.40}\"; to choose, {}", first.line,
        trial.top().cells.empty() ? "" : trial.top().cells.front(), options.HowToSet("skip")));
  }
  return layout;
}

}  // namespace hayfork
