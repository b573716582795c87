// Appends dates, times and intervals to a string. The calendar is the Gregorian one in all years.

#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <arrow/type_fwd.h>

#include "format/notation.h"

namespace hayfork {

/// A time counted in `ticks`, of which `per_second` make a second.
struct Ticks {
  int64_t ticks;
  int64_t per_second;
};

int64_t TicksPerSecond(arrow::TimeUnit::type unit);

/// Returns the quotient rounded down, and a remainder that is not negative.
std::pair<int64_t, int64_t> DivideDown(int64_t number, int64_t by);

/// Appends the date that is `days` after 1970-01-01.
void AppendDate(int64_t days, Notation notation, std::string& out);

/// Appends a time of day, which is not negative. A fraction of a second has no trailing zeros in
/// SQL notation, and 3, 6 or 9 digits in the portable one.
void AppendTime(Ticks time, Notation notation, std::string& out);

/// Appends the date and time that a clock shows `offset_seconds` east of UTC, but not that offset.
void AppendTimestamp(Ticks since_1970, int64_t offset_seconds, Notation notation, std::string& out);

/// Appends an offset from UTC, such as `+05:30`. It leaves out seconds that are zero, and in SQL
/// notation then minutes that are zero too.
void AppendUtcOffset(int64_t seconds, Notation notation, std::string& out);

void AppendInterval(int32_t months, int32_t days, int64_t nanos, Notation notation,
                    std::string& out);

}  // namespace hayfork
