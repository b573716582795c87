// Translates comparisons in which the column is cast first, as in `int_column > 1.5` or `ts >
// now()`.
//
// These casts preserve order, or nearly so. For a constant c there is therefore a window of the
// column's own values: every value below it casts to less than c, and every value above it to more.

#pragma once

#include <cstdint>
#include <optional>

#include "core/predicate/predicate.h"

namespace hayfork {

struct CastWindow {
  /// The window's ends, in the column's units, or as whole numbers for a column of floats. `low`
  /// exceeds `high` when c falls between two values.
  Int128 low = 0;
  Int128 high = 0;
  /// Whether every value in the window casts to exactly c.
  bool exact = false;
};

/// Returns the window for a column of numbers that is cast to a number at `scale`, where c is
/// digits / 10^scale.
std::optional<CastWindow> NumberWindow(const KeyType& column, Int128 digits, int scale);

/// Returns the window for a column of numbers that is cast to a float of `precision` digits.
std::optional<CastWindow> FloatWindow(const KeyType& column, double constant, int precision);

/// The least and the greatest offset of local time from UTC, around some moment.
struct OffsetRange {
  int64_t min_micros = 0;
  int64_t max_micros = 0;
};

inline bool IsZoned(const KeyType& type) { return type.family == KeyType::kZonedTimestamp; }
/// Whether `type` is that of a date or a timestamp.
inline bool IsMoment(const KeyType& type) {
  return type.family == KeyType::kDate || type.family == KeyType::kTimestamp || IsZoned(type);
}

/// Converts a date or a timestamp to nanoseconds since 1970.
Int128 NanosOf(Int128 count, const KeyType& type);

/// Converts a window of nanoseconds since 1970 to the units of a column of dates or timestamps.
CastWindow WindowOfNanos(const KeyType& column, const CastWindow& nanos);

/// Returns the window for a column of dates or timestamps that is cast to `target`, where c is a
/// finite `count` of the target's units. `offsets` are those of the days around c, and matter when
/// only one of the types has a time zone.
CastWindow TimeWindow(const KeyType& column, const KeyType& target, Int128 count,
                      const OffsetRange& offsets);

/// Returns the predicate for `CAST(field) comparison c`, given the window of c.
Predicate CompareThroughCast(const FieldRef& field, const KeyType& column, Comparison comparison,
                             const CastWindow& window);

}  // namespace hayfork
