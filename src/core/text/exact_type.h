// Chooses the SQL type that keeps every digit of numbers or times that were written as text.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/text/spelling.h"

namespace hayfork {

/// Collects the range and precision that a type needs for the numbers of one column.
class NumberDigits {
 public:
  /// Records a number that is written as in SQL or JSON, or is NaN or an infinity.
  void Add(std::string_view number);
  void Add(const NumberDigits& other);

  /// Whether any of the numbers has a decimal point or an exponent.
  bool has_fraction() const { return has_fraction_; }
  /// Whether every number would print with the same digits after a round trip through DOUBLE.
  bool fits_double() const { return loss_ == Loss::kNone; }

  /// Returns BIGINT or HUGEINT for whole numbers. For others it returns DOUBLE, or DECIMAL where a
  /// DOUBLE would lose digits. It returns VARCHAR if no numeric type holds the numbers.
  std::string SqlType() const;

 private:
  /// What a DOUBLE would do to a number, from the least harm to the most.
  enum class Loss : uint8_t {
    kNone,
    kPadding,    ///< The number is a double, printed with more digits than that needs.
    kLastDigit,  ///< It may be a double, whose printer did not choose the nearest last digit.
    kDigits,
  };

  static Loss LossOf(std::string_view number, bool is_whole);

  int64_t whole_digits_ = 0;
  int64_t scale_ = 0;
  bool has_fraction_ = false;
  bool has_exponent_ = false;
  bool all_finite_ = true;
  bool fits_bigint_ = true;
  Loss loss_ = Loss::kNone;
};

/// Collects the range and precision that a type needs for the dates or times of one column.
class TimeKinds {
 public:
  void Add(const SpelledTime& time);
  void Add(const TimeKinds& other);

  /// Returns false if times of day are mixed with dates, since no type holds both.
  bool are_alike() const;
  /// Whether a second has digits beyond its microseconds.
  bool needs_nanoseconds() const;
  /// Returns the SQL type, which is VARCHAR if no temporal type keeps every digit.
  std::string_view SqlType() const;

 private:
  /// A bit for each SpelledTime::Kind.
  unsigned kinds_ = 0;
  int second_digits_ = 0;
  /// Whether a year lies outside 1677 to 2262, the range of a timestamp in nanoseconds.
  bool has_far_year_ = false;
};

}  // namespace hayfork
