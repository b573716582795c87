// Finds a CSV column's type from all of its values.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "core/text/csv_options.h"
#include "core/text/exact_type.h"

namespace hayfork {

/// The file and line of a value, for messages.
struct CsvPlace {
  std::string_view path;
  int64_t line = 0;
};

class CsvColumn {
 public:
  /// `options` must outlive the column. `target` is the declared type from among the options, or
  /// null to infer the type.
  CsvColumn(std::string name, const CsvOptions& options, const CsvTarget* target);

  /// Records a value that is not NULL. Returns false if the value will need Respell, unless the
  /// column turns out to be text.
  bool Add(std::string_view written, const CsvPlace& place);

  /// Decides the types, once all values have been added. Where one column is ambiguous, as about
  /// whether the day comes first, the others may decide. `delimiter` is the files' delimiter, or a
  /// comma if they have only one column.
  static arrow::Status Settle(std::span<CsvColumn> columns, char delimiter,
                              std::vector<std::string>& warnings);

  const std::string& name() const { return name_; }
  bool has_values() const { return values_ > 0; }

  // The following are valid after Settle.

  const std::string& sql_type() const { return sql_type_; }
  bool is_text() const { return kind_ == CsvTarget::kText; }
  /// Whether all values need Respell, even those for which Add returned true.
  bool has_decimal_commas() const { return kind_ == CsvTarget::kNumber && mark_ == ','; }
  /// Returns a value as SQL writes it, or "" for NULL. The result is valid until the next call. Do
  /// not call this for a text column.
  std::string_view Respell(std::string_view written);

 private:
  /// Remembers the first value of some sort, to quote it in a message.
  struct Example {
    std::string text;
    void Note(std::string_view value, const CsvPlace& place);
  };

  /// What the column's numbers look like when read with one particular decimal mark.
  struct Numbers {
    bool fit = true;
    bool fraction = false;
    bool grouped = false;
    NumberDigits digits;
  };

  /// The decimal marks, digit grouping and date orders that the unambiguous columns use.
  struct Customs {
    std::array<bool, 2> marks{};
    bool groups = false;
    std::array<bool, 3> orders{};
    char delimiter = ',';
  };

  /// These return whether the value is a number or a time. They clear `as_sql` if SQL would write
  /// it differently.
  bool AddNumber(std::string_view value, const CsvPlace& place, bool& as_sql);
  bool AddTime(std::string_view value, const CsvPlace& place, bool& as_sql);

  /// Reads the value by a declared format, unless an earlier one has not matched that.
  bool AddFormatted(std::string_view value);
  std::optional<size_t> matched_format() const;

  bool reads_numbers() const;
  bool reads_times() const;
  void Tell(Customs& customs) const;
  /// These return the reason why the column cannot have the type, or "" if it can.
  std::string SettleNumbers(const Customs& customs, std::vector<std::string>& warnings);
  std::string SettleTimes(const Customs& customs);
  std::optional<char> ChooseMark(const Customs& customs) const;
  std::string DoubtOfOddValue() const;

  std::string name_;
  const CsvOptions* options_;
  const CsvTarget* target_;
  /// Whether the type is known, so that further values cannot change it.
  bool is_decided_;
  int64_t values_ = 0;
  int64_t booleans_ = 0;
  int64_t numbers_ = 0;
  int64_t times_ = 0;
  bool has_ids_ = false;
  bool short_years_ = false;
  /// The numbers as read with a decimal point, and as read with a decimal comma.
  std::array<Numbers, 2> by_mark_;
  /// Whether each DateOrder fits all of the dates so far.
  std::array<bool, 3> orders_ = {true, true, true};
  TimeKinds time_kinds_;
  /// For each declared format, the kinds of times read with it. It is unset once a value fails to
  /// match.
  std::array<std::optional<TimeKinds>, 2> formatted_;
  Example not_number_, not_time_, marked_, ordered_;
  std::string plain_;

  CsvTarget::Kind kind_ = CsvTarget::kText;
  std::string sql_type_ = "VARCHAR";
  char mark_ = '.';
  DateOrder order_ = DateOrder::kYearFirst;
};

}  // namespace hayfork
