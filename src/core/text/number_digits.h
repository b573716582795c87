// Chooses the SQL type that keeps every digit of some numbers that were written as text.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hayfork {

/// What a type must hold for the numbers of one column.
class NumberDigits {
 public:
  /// `number` is written as SQL and JSON write one, or is NaN or an infinity.
  void Add(std::string_view number);
  void Add(const NumberDigits& other);

  /// Whether one of them has a decimal point or an exponent.
  bool has_fraction() const { return has_fraction_; }
  /// Whether each of them would be printed with the same digits after a trip through DOUBLE.
  bool fits_double() const { return loss_ == Loss::kNone; }

  /// BIGINT or HUGEINT for whole numbers. For others it is DOUBLE, or DECIMAL where a DOUBLE would
  /// lose digits. VARCHAR is for numbers that no numeric type holds.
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

}  // namespace hayfork
