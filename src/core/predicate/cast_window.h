// Comparisons with a column that is cast first, as in `int_column > 1.5` or `ts > now()`.
//
// The casts here keep order, or nearly. So for a constant c there is a window of the column's own
// values below which every value casts to less than c, and above which to more.

#pragma once

#include <cstdint>
#include <optional>

#include "core/predicate/predicate.h"

namespace hayfork {

struct CastWindow {
  /// In the column's units. `low` exceeds `high` when c falls between two values.
  Int128 low = 0;
  Int128 high = 0;
  /// Every value in the window casts to exactly c.
  bool exact = false;
};

/// For a column of numbers cast to a number at `scale`, and c = digits / 10^scale.
std::optional<CastWindow> NumberWindow(const KeyType& column, Int128 digits, int scale);

/// For a column of numbers cast to a float that holds `precision` digits.
std::optional<CastWindow> FloatWindow(const KeyType& column, double constant, int precision);

/// The least and the greatest distance of local time ahead of UTC, around some moment.
struct ZoneOffsets {
  int64_t min_micros = 0;
  int64_t max_micros = 0;
};

inline bool IsZoned(const KeyType& type) { return type.family == KeyType::kZonedTimestamp; }
/// Whether `type` is that of a date or a timestamp.
inline bool IsMoment(const KeyType& type) {
  return type.family == KeyType::kDate || type.family == KeyType::kTimestamp || IsZoned(type);
}

/// A date or timestamp, as nanoseconds since 1970.
Int128 NanosOf(Int128 count, const KeyType& type);

/// Converts a window of nanoseconds since 1970 to the units of a column of dates or timestamps.
CastWindow WindowOfNanos(const KeyType& column, const CastWindow& nanos);

/// For a column of dates or timestamps cast to another such type, and a finite c = `count` of that
/// type's units. `offsets`, for the days around c, matter when only one of the types is zoned.
CastWindow TimeWindow(const KeyType& column, const KeyType& target, Int128 count,
                      const ZoneOffsets& offsets);

/// `CAST(field) comparison c`.
Predicate CompareThroughCast(const FieldRef& field, const KeyType& column, Comparison comparison,
                             const CastWindow& window);

}  // namespace hayfork
