#include "core/text/time_kinds.h"

#include <algorithm>
#include <array>
#include <bit>

namespace hayfork {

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
