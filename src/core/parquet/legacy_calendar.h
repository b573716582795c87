// Converts from the calendar in which Spark wrote before version 3, and still writes in its LEGACY
// rebase mode. That calendar is Julian before 15 October 1582, where Parquet's and SQL's is
// Gregorian throughout. A converted value has the date and the time of day that Spark was given.

#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <arrow/status.h>

namespace hayfork::pq {

/// Converts a count of days since 1970.
int64_t FromLegacyDay(int64_t day);

/// Converts timestamps in place. They count `units_in_second` since 1970, and `zone` is the time
/// zone of the writer's session, or empty for UTC.
arrow::Status FromLegacyTimestamps(std::span<int64_t> counts, int64_t units_in_second,
                                   const std::string& zone);

}  // namespace hayfork::pq
