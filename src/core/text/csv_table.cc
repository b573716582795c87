#include "core/text/csv_table.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/base/csv_value.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/text/column_order.h"
#include "core/text/csv_column.h"
#include "core/text/csv_file.h"

namespace hayfork {
namespace {

/// Numbers the columns that have no name, and adds a suffix to repeated names, as DuckDB does.
std::vector<std::string> DistinctHeader(std::vector<std::string> names) {
  const size_t digits = std::to_string(names.size() - 1).size();
  std::unordered_map<std::string, int> repeats;
  for (size_t i = 0; i < names.size(); ++i) {
    std::erase(names[i], '\0');
    if (names[i].empty()) names[i] = fmt::format("column{:0{}}", i, digits);
    const std::string stem = names[i];
    while (!repeats.emplace(AsciiLower(names[i]), 0).second) {
      names[i] = fmt::format("{}_{}", stem, ++repeats[AsciiLower(stem)]);
    }
  }
  return names;
}

class CsvSurvey {
 public:
  CsvSurvey(const CsvOptions& options, const ReadContext& context)
      : options_(options), context_(context) {
    for (const CsvTarget& target : options.targets) {
      columns_.emplace_back(target.name, options, &target);
      named_.push_back(true);
    }
  }

  arrow::Status Add(const FileInfo& info) {
    CsvFile file(info, options_, context_);
    ARROW_RETURN_NOT_OK(file.Open());
    const CsvLayout& layout = file.layout();
    if (layout.names.empty()) return arrow::Status::OK();
    Surveyed surveyed{.info = &info};
    CsvTable::File& described = surveyed.described;
    ARROW_ASSIGN_OR_RAISE(described.columns, PlaceColumns(layout));
    std::vector<uint8_t> respelled(layout.names.size());
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const bool more, file.Next());
      if (!more) break;
      const CsvPlace place{info.path, file.line()};
      const std::span<const CsvCell> cells = file.cells();
      for (size_t i = 0; i < cells.size(); ++i) {
        if (!file.IsNull(cells[i]) && !columns_[described.columns[i]].Add(cells[i].text, place)) {
          respelled[i] = 1;
        }
      }
    }
    for (size_t i = 0; i < respelled.size(); ++i) {
      if (respelled[i] != 0) surveyed.respelled.push_back(described.columns[i]);
    }
    const bool reordered = !options_.targets.empty() && !std::ranges::is_sorted(described.columns);
    surveyed.needs_copy |= !file.is_strict() || reordered;
    described.path = info.path;
    described.compression = file.compression();
    described.dialect = layout.dialect;
    described.crlf = file.has_returns();
    described.has_header = layout.has_header;
    if (layout.names.size() > 1) delimiters_.insert(layout.dialect.delimiter);
    table_.longest_row_bytes = std::max(table_.longest_row_bytes, file.longest_row_bytes());
    for (const std::string& warning : file.Warnings()) {
      table_.warnings.push_back(fmt::format("{}: {}", info.path, warning));
    }
    files_.push_back(std::move(surveyed));
    return arrow::Status::OK();
  }

  arrow::Result<CsvTable> Finish(CleanCopies& copies) && {
    // The reader is called once for each run of alike files, and all copies are alike.
    constexpr int kMostRuns = 32;
    // What a delimiter at the end of each line makes is no column.
    while (columns_.size() > 1 && !named_[columns_.size() - 1] && !columns_.back().has_values()) {
      columns_.pop_back();
    }
    if (!options_.targets.empty() && columns_.size() > options_.targets.size()) {
      return Invalid(
          "{} columns are to be filled, but the file has {} values in a row; to pick some, INSERT "
          "from a query of it",
          options_.targets.size(), columns_.size());
    }
    if (!files_.empty()) ARROW_RETURN_NOT_OK(CheckTypedNames());
    const char delimiter =
        delimiters_.empty() || delimiters_.contains(',') ? ',' : *delimiters_.begin();
    ARROW_RETURN_NOT_OK(CsvColumn::Settle(columns_, delimiter, table_.warnings));
    for (const CsvColumn& each : columns_) table_.columns.push_back({each.name(), each.sql_type()});
    int runs = 0;
    for (size_t i = 0; i < files_.size(); ++i) {
      files_[i].needs_copy |= HasColumnsToMend(files_[i]);
      runs += i > 0 && files_[i].needs_copy == files_[i - 1].needs_copy &&
                      AreAlike(files_[i].described, files_[i - 1].described)
                  ? 0
                  : 1;
    }
    for (Surveyed& file : files_) {
      if (file.needs_copy || runs > kMostRuns) {
        ARROW_ASSIGN_OR_RAISE(file.described, At(file.info->path, Copy(file, copies)));
      }
      table_.files.push_back(std::move(file.described));
    }
    return std::move(table_);
  }

 private:
  struct Surveyed {
    const FileInfo* info;
    CsvTable::File described;
    /// The columns in which it has a value that SQL writes otherwise.
    std::vector<size_t> respelled;
    bool needs_copy = false;
  };

  arrow::Result<std::vector<size_t>> PlaceColumns(const CsvLayout& layout) {
    std::vector<std::string> given = layout.names;
    if (options_.names.size() > given.size()) {
      return Invalid("{} names are given, but the file has {} values in a row",
                     options_.names.size(), given.size());
    }
    std::ranges::copy(options_.names, given.begin());
    const std::vector<std::string> names = DistinctHeader(given);
    const size_t targets = options_.targets.size();
    if (names.size() < targets) {
      return Invalid("{} columns are to be filled, but the file has {} values in a row", targets,
                     names.size());
    }
    ARROW_ASSIGN_OR_RAISE(std::vector<size_t> places, PlaceInTargets(names, layout.has_header));
    for (size_t i = 0; i < names.size(); ++i) {
      if (targets == 0) {
        places[i] = places_.emplace(AsciiLower(names[i]), columns_.size()).first->second;
      }
      if (places[i] < columns_.size()) continue;
      columns_.emplace_back(names[i], options_, DeclaredType(names[i], i));
      named_.push_back(targets == 0 && (!layout.has_header || !given[i].empty()));
    }
    if (std::ssize(columns_) <= kMostColumns) return places;
    return Invalid("the files have more than the limit of {} columns", kMostColumns);
  }

  arrow::Result<std::vector<size_t>> PlaceInTargets(const std::vector<std::string>& names,
                                                    bool has_header) const {
    std::vector<std::string> targets;
    for (const CsvTarget& target : options_.targets) {
      if (has_header) targets.push_back(target.name);
    }
    auto places = PlaceAmongTargets(names, targets);
    // The option `columns` may well give the columns other names on purpose.
    if (places.ok() || options_.place == CsvOptions::kCopy) return places;
    return PlaceAmongTargets(names, {});
  }

  const CsvTarget* DeclaredType(const std::string& name, size_t position) const {
    for (size_t i = 0; i < options_.types.size(); ++i) {
      const CsvTarget& type = options_.types[i];
      if (type.name.empty() ? i == position : SameName(type.name, name)) return &type;
    }
    return nullptr;
  }

  arrow::Status CheckTypedNames() const {
    for (size_t i = 0; i < options_.types.size(); ++i) {
      const std::string& name = options_.types[i].name;
      if (name.empty() ? i < columns_.size() : places_.contains(AsciiLower(name))) continue;
      return Invalid("a type is given for column {}, which the files do not have",
                     name.empty() ? std::to_string(i + 1) : Quote(name, '"'));
    }
    return arrow::Status::OK();
  }

  bool HasColumnsToMend(const Surveyed& file) const {
    const auto changes = [&](size_t place) {
      return place >= columns_.size() || columns_[place].has_decimal_commas();
    };
    const auto typed = [&](size_t place) { return !columns_[place].is_text(); };
    return std::ranges::any_of(file.described.columns, changes) ||
           std::ranges::any_of(file.respelled, typed);
  }

  /// Writes a clean copy, which has all of the table's columns, and no header.
  arrow::Result<CsvTable::File> Copy(const Surveyed& surveyed, CleanCopies& copies) {
    CsvFile file(*surveyed.info, options_, context_);
    ARROW_RETURN_NOT_OK(file.Open());
    const std::vector<size_t>& places = surveyed.described.columns;
    std::vector<size_t> cell_of(columns_.size(), SIZE_MAX);
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] < cell_of.size()) cell_of[places[i]] = i;
    }
    const auto next_row = [&](std::string& text) -> arrow::Result<bool> {
      ARROW_ASSIGN_OR_RAISE(const bool more, file.Next());
      if (!more) return false;
      const size_t before = text.size();
      const std::span<const CsvCell> cells = file.cells();
      for (size_t place = 0; place < columns_.size(); ++place) {
        if (const size_t i = cell_of[place]; i < cells.size() && !file.IsNull(cells[i])) {
          CsvColumn& column = columns_[place];
          const auto value = column.is_text() ? cells[i].text : column.Respell(cells[i].text);
          if (column.is_text() || !value.empty()) AppendCsvValue(value, text);
        }
        text += ',';
      }
      text.back() = '\n';
      table_.longest_row_bytes =
          std::max(table_.longest_row_bytes, static_cast<int64_t>(text.size() - before));
      return true;
    };
    CsvTable::File copy{.is_copy = true};
    ARROW_ASSIGN_OR_RAISE(copy.path, copies.Add(surveyed.info->path, next_row));
    copy.columns.resize(columns_.size());
    std::iota(copy.columns.begin(), copy.columns.end(), 0);
    return copy;
  }

  const CsvOptions& options_;
  const ReadContext& context_;
  std::vector<CsvColumn> columns_;
  /// For each column, whether it is one even without values.
  std::vector<bool> named_;
  /// The position of each column, by its name in lower case.
  std::unordered_map<std::string, size_t> places_;
  std::set<char> delimiters_;
  std::vector<Surveyed> files_;
  CsvTable table_;
};

}  // namespace

bool AreAlike(const CsvTable::File& a, const CsvTable::File& b) {
  const auto traits = [](const CsvTable::File& file) {
    return std::tie(file.is_copy, file.compression, file.dialect.delimiter, file.dialect.quote,
                    file.crlf, file.has_header, file.columns);
  };
  return traits(a) == traits(b);
}

arrow::Result<CsvTable> SurveyCsv(std::span<const FileInfo> files, const CsvOptions& options,
                                  CleanCopies& copies, const ReadContext& context) {
  CsvSurvey survey(options, context);
  for (const FileInfo& file : files) {
    ARROW_RETURN_NOT_OK(At(fmt::format("cannot read \"{}\" as CSV", file.path), survey.Add(file)));
  }
  return std::move(survey).Finish(copies);
}

}  // namespace hayfork
