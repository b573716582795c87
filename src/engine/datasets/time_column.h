#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "pod/spec.h"

namespace hayfork {

/// Writes SQL conditions on a dataset's time_column, which holds times, numbers or ISO 8601 text.
class TimeColumn {
 public:
  /// `refresh` must outlive the result.
  static arrow::Result<TimeColumn> Find(const RefreshSpec& refresh, const arrow::Schema& schema);

  /// Returns a condition for the rows whose time lies more than `age` in the past.
  std::string IsOlderThan(RefreshSpec::Duration age) const;

  /// Returns a condition for the rows that an append considers: those without a time, and those
  /// that are no earlier than the latest time in the table `seen`, less the overlap.
  std::string IsRecent(std::string_view seen) const;

  /// Returns a query for the rows of `table` that meet `condition`, ordered by time and then by
  /// their position.
  std::string InOrder(std::string_view table, std::string_view condition) const;

  const std::string& name() const { return name_; }
  /// Returns an SQL expression for the column, whose values compare in the order of time.
  const std::string& value() const { return value_; }

 private:
  enum Kind : uint8_t { kNumber, kDate, kTimestamp };

  TimeColumn(const RefreshSpec& refresh, std::string name, std::string value, Kind kind)
      : refresh_(&refresh), name_(std::move(name)), value_(std::move(value)), kind_(kind) {}

  /// Converts milliseconds to an SQL number in the column's unit.
  std::string Ticks(int64_t milliseconds) const;

  const RefreshSpec* refresh_;
  std::string name_;
  std::string value_;
  Kind kind_;
};

}  // namespace hayfork
