// Chooses the SQL type that keeps all of some dates or times that were written as text.

#pragma once

#include <string_view>

#include "core/text/spelling.h"

namespace hayfork {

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
