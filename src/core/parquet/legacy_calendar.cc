#include "core/parquet/legacy_calendar.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>

#include <arrow/vendored/datetime.h>

#include "core/base/error.h"

namespace hayfork::pq {
namespace {

namespace tz = arrow_vendored::date;

constexpr int64_t kDaySeconds = 86'400;
/// These count days since 1970.
constexpr int64_t kFirstGregorianDay = -141'427;
constexpr int64_t kJulianMarchOfYearZero = -719'470;
constexpr int64_t kStartOf1900 = -25'567;
constexpr int64_t kStartOf2037 = 24'472;
/// Anything earlier is minus infinity, or no timestamp at all.
constexpr int64_t kEarliestLegacyDay = -106'000'000;

int64_t FloorQuotient(int64_t number, int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// A time zone before 1900. The legacy calendar applied the zone's present standard offset to those
/// years, while the time zone database has each place's local mean time.
class WriterZone {
 public:
  /// A fixed offset, such as +02:00, is the same in both, and Spark converts it as it does UTC.
  static arrow::Result<WriterZone> Find(const std::string& name) try {
    WriterZone found;
    if (name.empty() || name == "UTC" || name == "Z" || name == "GMT" ||
        (name.find('/') == std::string::npos && name.find_first_of("+-") != std::string::npos)) {
      return found;
    }
    found.zone_ = tz::locate_zone(name);
    const auto offset_on = [&](int64_t day) {
      return found.zone_->get_info(tz::sys_seconds(std::chrono::days(day))).offset.count();
    };
    found.standard_offset_ = std::min(offset_on(kStartOf2037), offset_on(kStartOf2037 + 182));
    return found;
  } catch (const std::exception&) {
    return Invalid(
        "it has a timestamp before 1900 in Spark's legacy calendar, and its time zone \"{}\" is "
        "not in the system's database; install tzdata, or rewrite the file with Spark in the "
        "CORRECTED rebase mode",
        name);
  }

  int64_t standard_offset() const { return standard_offset_; }

  int64_t TrueOffset(int64_t local_seconds) const {
    if (zone_ == nullptr) return 0;
    // No zone changes before 1582, and the database cannot count back much further.
    const std::chrono::seconds local(std::max(local_seconds, kFirstGregorianDay * kDaySeconds));
    return zone_->get_info(tz::local_seconds(local)).first.offset.count();
  }

 private:
  const tz::time_zone* zone_ = nullptr;
  int64_t standard_offset_ = 0;
};

}  // namespace

int64_t FromLegacyDay(int64_t day) {
  if (day >= kFirstGregorianDay || day <= -INT32_MAX) return day;
  // In years that start in March, the calendars differ only by the leap days of the centuries.
  const int64_t year = FloorQuotient(4 * (day - kJulianMarchOfYearZero) + 3, 4 * 365 + 1);
  return day + 2 - FloorQuotient(year, 100) + FloorQuotient(year, 400);
}

arrow::Status FromLegacyTimestamps(std::span<int64_t> counts, int64_t units_in_second,
                                   const std::string& zone) {
  const int64_t first_unchanged = kStartOf1900 * kDaySeconds * units_in_second;
  const int64_t earliest = kEarliestLegacyDay * kDaySeconds * units_in_second;
  std::optional<WriterZone> writer;
  for (int64_t& count : counts) {
    if (count >= first_unchanged || count < earliest) continue;
    if (!writer) {
      ARROW_ASSIGN_OR_RAISE(writer, WriterZone::Find(zone));
    }
    const int64_t seconds = FloorQuotient(count, units_in_second);
    const int64_t legacy_local = seconds + writer->standard_offset();
    const int64_t day = FloorQuotient(legacy_local, kDaySeconds);
    const int64_t local = legacy_local + (FromLegacyDay(day) - day) * kDaySeconds;
    count += (local - writer->TrueOffset(local) - seconds) * units_in_second;
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::pq
