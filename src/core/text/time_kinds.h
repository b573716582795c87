// Chooses the SQL type that keeps all of some dates or times that were written as text.

#pragma once

#include <string_view>

#include "core/text/spelling.h"

namespace hayfork {

/// What a type must hold for the dates or times of one column.
class TimeKinds {
 public:
  void Add(const SpelledTime& time);
  void Add(const TimeKinds& other);

  /// False if times of day stand among dates, which no type holds together.
  bool are_alike() const;
  /// Whether a second has digits beyond its microseconds.
  bool needs_nanoseconds() const;
  /// VARCHAR if no type of time keeps every digit.
  std::string_view SqlType() const;

 private:
  /// A bit for each SpelledTime::Kind.
  unsigned kinds_ = 0;
  int second_digits_ = 0;
  /// Nanoseconds since 1970 reach only from 1677 to 2262.
  bool has_far_year_ = false;
};

}  // namespace hayfork
