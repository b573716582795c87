// Comparisons with a function of a date or timestamp, as in `date_trunc('day', ts) = '2031-10-26'`.
//
// The argument or the result may also be a number or a text that stands for a moment.
//
// Each function here moves its argument by a bounded amount. So the comparison can only hold in a
// window of the column's own values, which an index on the column finds.

#pragma once

#include <optional>
#include <string>

#include "core/predicate/cast_window.h"
#include "duckdb/constant.h"

namespace hayfork {

struct TimeFunction {
  enum Result : uint8_t {
    kMoment,      ///< a date or a timestamp
    kYear,        ///< the number of a year, which stands for its first moment
    kSinceEpoch,  ///< a count of `unit` since 1970
    kText,        ///< a local time in `format`, which stands for the first moment of its period
  };

  Result result = kMoment;
  /// The moment that the result stands for lies this many nanoseconds after the argument, at least
  /// and at most.
  Int128 least_shift = 0;
  Int128 most_shift = 0;
  /// For a result or an argument that counts units since 1970, this is their length in nanoseconds.
  Int128 unit = 1;
  /// Whether the shifts hold for local time, so that a change of the clocks adds to them.
  bool is_in_local_time = false;
  std::string format;
};

/// A call of a TimeFunction.
struct TimeCall {
  TimeFunction function;
  /// The value that it is applied to, without the casts and the scaling that `function` allows for.
  duck::Expression argument;
};

/// Returns nothing unless `call` is one of the functions that this file knows, with constants for
/// its other arguments.
std::optional<TimeCall> ReadTimeCall(const duck::Expression& call);

/// Returns the values of a column of type `column` for which `function` may give `constant`. Below
/// them it gives less, and above them more.
std::optional<CastWindow> FunctionWindow(const TimeFunction& function, const KeyType& column,
                                         const Constant& constant, duck::Factory& factory);

/// Returns the offsets from UTC that the session's time zone has in the days around a moment.
/// Returns nothing for a moment that is over 10,000 years from 1970.
std::optional<OffsetRange> OffsetsAround(Int128 nanos, duck::Factory& factory);

}  // namespace hayfork
