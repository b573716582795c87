#include "core/text/csv_column.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr std::string_view kDecimalMarks = ".,";
constexpr std::array kDateOrders = {DateOrder::kYearFirst, DateOrder::kDayFirst,
                                    DateOrder::kMonthFirst};
/// A DOUBLE keeps every whole number of this many digits.
constexpr size_t kExactDigits = 15;

bool IsShortInteger(std::string_view value) {
  return value.size() <= kExactDigits && (value.size() == 1 || value.front() != '0') &&
         std::ranges::all_of(value, IsDecimalDigit);
}

/// Whether the value is like 12.5, without a sign, an exponent or a needless zero.
bool IsShortFraction(std::string_view value) {
  const size_t point = value.find('.');
  return point > 0 && point < value.size() - 1 && IsShortInteger(value.substr(0, point)) &&
         std::ranges::all_of(value.substr(point + 1), IsDecimalDigit);
}

/// Returns the position of the flag that is set, if exactly one is.
template <size_t N>
std::optional<size_t> OnlyOne(const std::array<bool, N>& flags) {
  if (std::ranges::count(flags, true) != 1) return std::nullopt;
  return std::ranges::find(flags, true) - flags.begin();
}

}  // namespace

void CsvColumn::Example::Note(std::string_view value, const CsvPlace& place) {
  if (!text.empty()) return;
  text = fmt::format("\"{:.40}\" on line {} of \"{}\"", value, place.line, place.path);
}

CsvColumn::CsvColumn(std::string name, const CsvOptions& options, const CsvTarget* target)
    : name_(std::move(name)),
      options_(&options),
      target_(target),
      is_decided_(target != nullptr
                      ? target->kind == CsvTarget::kText || target->kind == CsvTarget::kOther
                      : options.all_varchar) {
  for (size_t i = 0; i < by_mark_.size(); ++i) {
    by_mark_[i].fit = options.decimal_separator.value_or(kDecimalMarks[i]) == kDecimalMarks[i];
  }
  for (size_t i = 0; i < orders_.size(); ++i) {
    orders_[i] = options.date_order.value_or(kDateOrders[i]) == kDateOrders[i];
  }
  const bool may_be_time = target != nullptr ? target->kind == CsvTarget::kTime : !is_decided_;
  for (size_t i = 0; i < formatted_.size(); ++i) {
    if (may_be_time && !options.time_formats[i].empty()) formatted_[i].emplace();
  }
}

bool CsvColumn::Add(std::string_view written, const CsvPlace& place) {
  constexpr int64_t kPlentyOfText = 1000;
  const std::string_view value = TrimSpaces(written);
  if (value.empty()) return false;
  ++values_;
  bool as_sql = value.size() == written.size();
  if ((formatted_[0] || formatted_[1]) && AddFormatted(value)) as_sql = false;
  if (is_decided_) return as_sql;
  if (value == "infinity" || value == "-infinity") {  // a number as much as a date
    ++numbers_;
    ++times_;
    for (Numbers& numbers : by_mark_) numbers.digits.Add(value);
    time_kinds_.Add(SpelledTime());
    return as_sql;
  }
  const bool times_first = times_ > 0;
  if (times_first && AddTime(value, place, as_sql)) return as_sql;
  if (AddNumber(value, place, as_sql)) {
    not_time_.Note(value, place);
    return as_sql;
  }
  not_number_.Note(value, place);
  if (!times_first && AddTime(value, place, as_sql)) return as_sql;
  not_time_.Note(value, place);
  // F and NO may be codes, so they stay text.
  booleans_ += SameName(value, "true") || SameName(value, "false") ? 1 : 0;
  is_decided_ = target_ == nullptr && values_ - numbers_ - times_ - booleans_ > kPlentyOfText &&
                2 * std::max(numbers_, times_) <= values_;
  return as_sql;
}

bool CsvColumn::AddNumber(std::string_view value, const CsvPlace& place, bool& as_sql) {
  // These tell nothing new about the marks.
  if (IsShortInteger(value) ||
      (by_mark_[0].fraction && !by_mark_[1].fit && IsShortFraction(value))) {
    for (Numbers& numbers : by_mark_) {
      if (numbers.fit) numbers.digits.Add(value);
    }
    ++numbers_;
    return true;
  }
  std::array<bool, 2> fits{};
  bool same = false;
  for (size_t i = 0; i < by_mark_.size(); ++i) {
    if (fits[0] && !by_mark_[i].fit) break;
    const std::optional<SpelledNumber> number = ReadNumber(value, kDecimalMarks[i], plain_);
    if (!number) continue;
    fits[i] = true;
    by_mark_[i].fraction |= number->fraction;
    by_mark_[i].grouped |= number->grouped;
    by_mark_[i].digits.Add(plain_);
    has_ids_ |= number->like_id;
    same |= i == 0 && plain_ == value;
    if (number->fraction || number->grouped) marked_.Note(value, place);
  }
  if (!fits[0] && !fits[1]) return false;
  for (size_t i = 0; i < by_mark_.size(); ++i) by_mark_[i].fit &= fits[i];
  as_sql &= same;
  ++numbers_;
  return true;
}

bool CsvColumn::AddTime(std::string_view value, const CsvPlace& place, bool& as_sql) {
  std::array<bool, 3> fits{};
  for (size_t i = 0; i < fits.size(); ++i) {
    const std::optional<SpelledTime> time = ReadTime(value, kDateOrders[i], plain_);
    if (!time) continue;
    fits[i] = true;
    time_kinds_.Add(*time);
    short_years_ |= time->short_year;
    as_sql &= plain_ == value;
    if (time->needs_order || time->short_year) {
      ordered_.Note(value, place);
    } else {
      fits.fill(true);
      break;
    }
  }
  if (std::ranges::count(fits, true) == 0) return false;
  for (size_t i = 0; i < fits.size(); ++i) orders_[i] &= fits[i];
  ++times_;
  return true;
}

bool CsvColumn::AddFormatted(std::string_view value) {
  for (size_t i = 0; i < formatted_.size(); ++i) {
    if (!formatted_[i]) continue;
    if (const auto time = ReadFormattedTime(value, options_->time_formats[i], plain_)) {
      formatted_[i]->Add(*time);
    } else {
      formatted_[i].reset();
    }
  }
  return matched_format().has_value();
}

std::optional<size_t> CsvColumn::matched_format() const {
  if (values_ == 0 || (!formatted_[0] && !formatted_[1])) return std::nullopt;
  return formatted_[0] ? 0 : 1;
}

bool CsvColumn::reads_numbers() const {
  if (matched_format()) return false;
  if (target_ != nullptr) return target_->kind == CsvTarget::kNumber;
  return values_ > 0 && numbers_ == values_ && !has_ids_;
}

bool CsvColumn::reads_times() const {
  if (matched_format()) return true;
  if (target_ != nullptr) return target_->kind == CsvTarget::kTime;
  return values_ > 0 && times_ == values_ && time_kinds_.are_alike();
}

void CsvColumn::Tell(Customs& customs) const {
  const std::optional<size_t> mark = OnlyOne(std::array{by_mark_[0].fit, by_mark_[1].fit});
  if (reads_numbers() && mark && by_mark_[*mark].fraction &&
      (*mark == 0 || customs.delimiter != ',' || target_ != nullptr)) {
    customs.marks[*mark] = true;
    customs.groups |= by_mark_[*mark].grouped;
  }
  if (const auto order = OnlyOne(orders_); reads_times() && order && !short_years_) {
    customs.orders[*order] = true;
  }
}

std::optional<char> CsvColumn::ChooseMark(const Customs& customs) const {
  const auto& [point, comma] = by_mark_;
  if (marked_.text.empty()) return '.';
  const std::optional<size_t> own = OnlyOne(std::array{point.fit, comma.fit});
  if (own && (options_->decimal_separator || target_ != nullptr)) return kDecimalMarks[*own];
  if (!point.fit && !comma.fit) return std::nullopt;
  const std::optional<size_t> usual = OnlyOne(customs.marks);
  const size_t mark = own.value_or(usual.value_or(0));
  // 1,2 may be a list, as may 101,102 and an address like 192.168.100.200.
  if (mark == 1 && customs.delimiter == ',' && target_ == nullptr) return std::nullopt;
  const bool sure = by_mark_[mark].fraction
                        ? own || usual || !point.grouped
                        : usual == mark && (customs.groups || target_ || (mark == 1 && !own));
  return sure ? std::optional(kDecimalMarks[mark]) : std::nullopt;
}

std::string CsvColumn::SettleNumbers(const Customs& customs, std::vector<std::string>& warnings) {
  const std::string remedy = options_->HowToSet("decimal_separator");
  const std::optional<char> mark = ChooseMark(customs);
  if (!by_mark_[0].fit && !by_mark_[1].fit) {
    return options_->decimal_separator
               ? fmt::format("not all of its numbers have the decimal separator \"{}\"",
                             *options_->decimal_separator)
               : fmt::format("its numbers, from {}, mix decimal points and commas", marked_.text);
  }
  if (!mark) return fmt::format("{} can be read in more than one way; {}", marked_.text, remedy);
  const Numbers& numbers = by_mark_[*mark == ',' ? 1 : 0];
  if (customs.delimiter == ';' && numbers.fraction && by_mark_[0].fit && by_mark_[1].fit &&
      !OnlyOne(customs.marks)) {
    warnings.push_back(fmt::format("in column \"{}\", {} is read as a fraction; if it is not, {}",
                                   name_, marked_.text, remedy));
  }
  sql_type_ = numbers.digits.SqlType();
  if (target_ == nullptr && sql_type_ == "VARCHAR") {
    // Long whole numbers are ids, of which nobody needs a warning.
    return numbers.digits.has_fraction() ? "no numeric type keeps all the digits of its numbers"
                                         : "";
  }
  kind_ = CsvTarget::kNumber;
  mark_ = *mark;
  return "";
}

std::string CsvColumn::SettleTimes(const Customs& customs) {
  if (const std::optional<size_t> format = matched_format()) {
    time_kinds_ = formatted_[*format].value_or(time_kinds_);
  } else if (!ordered_.text.empty()) {
    const std::string remedy = options_->HowToSet("dateformat");
    if (short_years_ && !options_->short_years) {
      return fmt::format("{} has no century; {}, as in '%d/%m/%y'", ordered_.text, remedy);
    }
    if (std::ranges::count(orders_, true) == 0) {
      return fmt::format("its dates, from {}, do not all have day and month in {} order",
                         ordered_.text, options_->date_order ? "the given" : "one");
    }
    const std::optional<size_t> own = OnlyOne(orders_);
    const std::optional<size_t> order = own ? own : OnlyOne(customs.orders);
    if (!order) {
      return fmt::format("day or month may come first in {}; {}, as '%d/%m/%Y' or '%m/%d/%Y'",
                         ordered_.text, remedy);
    }
    order_ = kDateOrders[*order];
  }
  sql_type_ = time_kinds_.SqlType();
  if (target_ == nullptr && sql_type_ == "VARCHAR") {
    return "no type of time keeps all the digits of its seconds; a cast cuts them";
  }
  kind_ = CsvTarget::kTime;
  return "";
}

std::string CsvColumn::DoubtOfOddValue() const {
  const bool numbers = 2 * numbers_ > values_ && numbers_ < values_ && !has_ids_;
  const bool times = 2 * times_ > values_ && times_ < values_ && !short_years_;
  if (is_decided_ || (!numbers && !times)) return "";
  return fmt::format("{} is not a {}; if it stands for NULL, {}",
                     (numbers ? not_number_ : not_time_).text, numbers ? "number" : "date or time",
                     options_->HowToSet("nullstr"));
}

arrow::Status CsvColumn::Settle(std::span<CsvColumn> columns, char delimiter,
                                std::vector<std::string>& warnings) {
  Customs customs{.delimiter = delimiter};
  for (const CsvColumn& column : columns) column.Tell(customs);
  for (CsvColumn& column : columns) {
    const std::string doubt = column.reads_numbers() ? column.SettleNumbers(customs, warnings)
                              : column.reads_times() ? column.SettleTimes(customs)
                                                     : column.DoubtOfOddValue();
    if (column.target_ != nullptr) {
      if (!doubt.empty()) return Invalid("column \"{}\": {}", column.name_, doubt);
      column.kind_ = column.target_->kind;
      column.sql_type_ = column.target_->sql_type;
    } else if (!doubt.empty()) {
      warnings.push_back(fmt::format("column \"{}\" stays text: {}", column.name_, doubt));
    } else if (column.values_ > 0 && column.booleans_ == column.values_) {
      column.kind_ = CsvTarget::kOther;
      column.sql_type_ = "BOOLEAN";
    }
  }
  return arrow::Status::OK();
}

std::string_view CsvColumn::Respell(std::string_view written) {
  const std::string_view value = TrimSpaces(written);
  if (const std::optional<size_t> format = matched_format(); format && !value.empty()) {
    return ReadFormattedTime(value, options_->time_formats[*format], plain_) ? plain_ : value;
  }
  const bool read = kind_ == CsvTarget::kNumber
                        ? ReadNumber(value, mark_, plain_).has_value()
                        : kind_ == CsvTarget::kTime && ReadTime(value, order_, plain_).has_value();
  return read ? plain_ : value;
}

}  // namespace hayfork
