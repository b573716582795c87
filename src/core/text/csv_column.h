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
#include "core/text/number_digits.h"
#include "core/text/spelling.h"
#include "core/text/time_kinds.h"

namespace hayfork {

/// Where a value stands.
struct CsvPlace {
  std::string_view path;
  int64_t line = 0;
};

class CsvColumn {
 public:
  /// `options` must outlive it. `target` is one of theirs, or null to find the type.
  CsvColumn(std::string name, const CsvOptions& options, const CsvTarget* target);

  /// Takes a value that is not NULL. False if it would need Respell, should the column not be text.
  bool Add(std::string_view written, const CsvPlace& place);

  /// Settles the types, once all values have been added. What one column leaves open, such as
  /// whether the day comes first, the others may tell. `delimiter` is the files'; a comma if they
  /// have but one column.
  static arrow::Status Settle(std::span<CsvColumn> columns, char delimiter,
                              std::vector<std::string>& warnings);

  const std::string& name() const { return name_; }
  bool has_values() const { return values_ > 0; }

  // After Settle.

  const std::string& sql_type() const { return sql_type_; }
  bool is_text() const { return kind_ == CsvTarget::kText; }
  /// Whether even values for which Add was true need Respell.
  bool has_decimal_commas() const { return kind_ == CsvTarget::kNumber && mark_ == ','; }
  /// A value as SQL writes it; empty for NULL. Good until the next call. Not for text.
  std::string_view Respell(std::string_view written);

 private:
  /// The first value of some sort.
  struct Example {
    std::string text;
    void Note(std::string_view value, const CsvPlace& place);
  };

  /// The column's numbers, if read with one decimal mark.
  struct Numbers {
    bool fit = true;
    bool fraction = false;
    bool grouped = false;
    NumberDigits digits;
  };

  /// What the columns that leave no doubt have.
  struct Customs {
    std::array<bool, 2> marks{};
    bool groups = false;
    std::array<bool, 3> orders{};
    char delimiter = ',';
  };

  /// Both return whether it is one, and clear `as_sql` if it is written otherwise.
  bool AddNumber(std::string_view value, const CsvPlace& place, bool& as_sql);
  bool AddTime(std::string_view value, const CsvPlace& place, bool& as_sql);

  /// Reads the value by a declared format, unless an earlier one has not matched that.
  bool AddFormatted(std::string_view value);
  std::optional<size_t> matched_format() const;

  bool reads_numbers() const;
  bool reads_times() const;
  void Tell(Customs& customs) const;
  /// These return the doubt that keeps the column from its type, if there is one.
  std::string SettleNumbers(const Customs& customs, std::vector<std::string>& warnings);
  std::string SettleTimes(const Customs& customs);
  std::optional<char> ChooseMark(const Customs& customs) const;
  std::string DoubtOfOddValue() const;

  std::string name_;
  const CsvOptions* options_;
  const CsvTarget* target_;
  /// No value to come can matter.
  bool is_decided_;
  int64_t values_ = 0;
  int64_t booleans_ = 0;
  int64_t numbers_ = 0;
  int64_t times_ = 0;
  bool has_ids_ = false;
  bool short_years_ = false;
  /// For a point, and for a comma.
  std::array<Numbers, 2> by_mark_;
  /// By DateOrder.
  std::array<bool, 3> orders_ = {true, true, true};
  TimeKinds time_kinds_;
  /// For each of the declared formats, what its values hold, while all have matched it.
  std::array<std::optional<TimeKinds>, 2> formatted_;
  Example not_number_, not_time_, marked_, ordered_;
  std::string plain_;

  CsvTarget::Kind kind_ = CsvTarget::kText;
  std::string sql_type_ = "VARCHAR";
  char mark_ = '.';
  DateOrder order_ = DateOrder::kYearFirst;
};

}  // namespace hayfork
