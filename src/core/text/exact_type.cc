#include "core/text/exact_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>

#include <fmt/format.h>

namespace hayfork {
namespace {

constexpr size_t kDigitsOfAnyDouble = std::numeric_limits<double>::digits10;
constexpr size_t kDigitsToTellDoubles = std::numeric_limits<double>::max_digits10;

/// The digits from the first that is not zero to the last that is not zero.
std::string SignificantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number) {
    if (c == 'e' || c == 'E') break;
    if (c > '0' || (c == '0' && !digits.empty())) digits += c;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDecimalDigit) - text.begin();
}

}  // namespace

NumberDigits::Loss NumberDigits::LossOf(std::string_view number, bool is_whole) {
  double nearest = 0;
  if (std::from_chars(number.begin(), number.end(), nearest).ec != std::errc())
    return Loss::kDigits;
  if (is_whole && fmt::format("{:.0f}", nearest) == number) return Loss::kNone;
  const std::string digits = SignificantDigits(number);
  std::array<char, 2 * kDigitsToTellDoubles> shortest{};
  const char* end =
      std::to_chars(shortest.begin(), shortest.end(), nearest, std::chars_format::scientific).ptr;
  if (digits == SignificantDigits({shortest.data(), end})) {
    return is_whole ? Loss::kLastDigit : Loss::kNone;
  }
  if (is_whole || digits.empty()) return Loss::kDigits;
  if (digits == SignificantDigits(fmt::format("{:.{}e}", nearest, digits.size() - 1))) {
    return Loss::kPadding;
  }
  return digits.size() <= kDigitsToTellDoubles ? Loss::kLastDigit : Loss::kDigits;
}

void NumberDigits::Add(std::string_view number) {
  const std::string_view with_sign = number;
  if (number.starts_with('-')) number.remove_prefix(1);
  const size_t whole = CountDigits(number);
  std::string_view rest = number.substr(whole);
  const bool is_whole = rest.empty();
  has_fraction_ |= !is_whole;
  size_t decimals = 0;
  if (rest.starts_with('.')) {
    decimals = CountDigits(rest.substr(1));
    rest.remove_prefix(1 + decimals);
  }
  if (whole + decimals == 0) {
    all_finite_ = false;
    return;
  }
  int exponent = 0;
  if (!rest.empty()) {
    has_exponent_ = true;
    rest.remove_prefix(rest.size() > 1 && rest[1] == '+' ? 2 : 1);
    std::from_chars(rest.begin(), rest.end(), exponent);
  }
  const auto before_point = static_cast<int64_t>(number.substr(0, whole) == "0" ? 0 : whole);
  whole_digits_ = std::max(whole_digits_, before_point + exponent);
  scale_ = std::max(scale_, static_cast<int64_t>(decimals) - exponent);
  if (whole + decimals <= kDigitsOfAnyDouble) return;
  if (int64_t value = 0; is_whole) {
    fits_bigint_ &= std::from_chars(with_sign.begin(), with_sign.end(), value).ec == std::errc();
  }
  if (loss_ != Loss::kDigits) loss_ = std::max(loss_, LossOf(number, is_whole));
}

void NumberDigits::Add(const NumberDigits& other) {
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
  has_fraction_ |= other.has_fraction_;
  has_exponent_ |= other.has_exponent_;
  all_finite_ &= other.all_finite_;
  fits_bigint_ &= other.fits_bigint_;
  loss_ = std::max(loss_, other.loss_);
}

std::string NumberDigits::SqlType() const {
  constexpr int64_t kWidestDecimal = 38;
  // Amounts have few decimals, while a double that is printed in full has many.
  constexpr int64_t kMostDecimalsOfAmounts = 9;
  const bool fits_decimal = all_finite_ && whole_digits_ + scale_ <= kWidestDecimal;
  if (!has_fraction_) return fits_bigint_ ? "BIGINT" : fits_decimal ? "HUGEINT" : "VARCHAR";
  const bool are_doubles =
      loss_ == Loss::kNone ||
      (loss_ == Loss::kPadding && (has_exponent_ || scale_ > kMostDecimalsOfAmounts));
  if (fits_decimal && !are_doubles) return fmt::format("DECIMAL({},{})", kWidestDecimal, scale_);
  return loss_ == Loss::kDigits ? "VARCHAR" : "DOUBLE";
}

void TimeKinds::Add(const SpelledTime& time) {
  constexpr int kFirstYear = 1678;
  constexpr int kLastYear = 2261;
  kinds_ |= 1U << time.kind;
  second_digits_ = std::max(second_digits_, time.second_digits);
  has_far_year_ |= time.year != 0 && (time.year < kFirstYear || time.year > kLastYear);
}

void TimeKinds::Add(const TimeKinds& other) {
  kinds_ |= other.kinds_;
  second_digits_ = std::max(second_digits_, other.second_digits_);
  has_far_year_ |= other.has_far_year_;
}

bool TimeKinds::are_alike() const { return kinds_ <= 1U << SpelledTime::kTimeOfDay; }

bool TimeKinds::needs_nanoseconds() const {
  constexpr int kMicrosecondDigits = 6;
  return second_digits_ > kMicrosecondDigits;
}

std::string_view TimeKinds::SqlType() const {
  constexpr int kNanosecondDigits = 9;
  constexpr std::array kUsual = {"DATE", "DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIME"};
  constexpr std::array kFine = {"DATE", "DATE", "TIMESTAMP_NS", "TIMESTAMPTZ_NS", "TIME_NS"};
  if (!are_alike()) return "VARCHAR";
  if (!needs_nanoseconds()) return kUsual[std::bit_width(kinds_)];
  if (has_far_year_ || second_digits_ > kNanosecondDigits) return "VARCHAR";
  return kFine[std::bit_width(kinds_)];
}

}  // namespace hayfork
