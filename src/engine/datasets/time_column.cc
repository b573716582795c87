#include "engine/datasets/time_column.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"
#include "core/storage/file_metadata.h"
#include "core/table/definition.h"

namespace hayfork {

arrow::Result<TimeColumn> TimeColumn::Find(const RefreshSpec& refresh,
                                           const arrow::Schema& schema) {
  const TableDefinition table{.schema = arrow::schema(schema.fields())};
  std::string_view wanted = refresh.time_column;
  if (wanted == kLastModifiedAlias && !table.FindColumn(wanted)) wanted = kLastModifiedColumn;
  ARROW_ASSIGN_OR_RAISE(const int column, At("time_column", table.Column(wanted)));
  const arrow::Field& field = *schema.field(column);
  const std::string name = Quote(field.name(), '"');
  const arrow::Type::type id = field.type()->id();
  if (arrow::is_numeric(id) || arrow::is_decimal(id)) {
    if (refresh.ticks_per_second == 0 &&
        (refresh.retention_period || refresh.data_window || refresh.append_overlap)) {
      return Invalid(
          "time_column: {} holds numbers, whose unit is unknown; set time_format to unix_seconds, "
          "unix_millis or unix_nanos",
          name);
    }
    return TimeColumn(refresh, field.name(), name, kNumber);
  }
  if (id == arrow::Type::DATE32) return TimeColumn(refresh, field.name(), name, kDate);
  if (id == arrow::Type::TIMESTAMP) return TimeColumn(refresh, field.name(), name, kTimestamp);
  if (id == arrow::Type::STRING) {
    return TimeColumn(refresh, field.name(), fmt::format("CAST({} AS TIMESTAMPTZ)", name),
                      kTimestamp);
  }
  return Invalid("time_column: {} is a {}; it must be a timestamp, a date, a number or text", name,
                 SqlTypeName(*field.type()));
}

std::string TimeColumn::Ticks(int64_t milliseconds) const {
  return fmt::format("({} * 0.001::DECIMAL(28, 3) * {})", milliseconds, refresh_->ticks_per_second);
}

std::string TimeColumn::IsOlderThan(RefreshSpec::Duration age) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const int64_t oldest_ms = (std::chrono::floor<std::chrono::milliseconds>(now) - age).count();
  return fmt::format("{} < {}", value_,
                     kind_ == kNumber ? Ticks(oldest_ms) : fmt::format("epoch_ms({})", oldest_ms));
}

std::string TimeColumn::InOrder(std::string_view table, std::string_view condition) const {
  return fmt::format(
      R"(SELECT * EXCLUDE ("hayfork place") FROM (SELECT *, row_number() OVER () AS "hayfork place" )"
      R"(FROM {}) WHERE {} ORDER BY {} NULLS FIRST, "hayfork place")",
      table, condition, value_);
}

std::string TimeColumn::IsRecent(std::string_view seen) const {
  std::string start = fmt::format("(SELECT max({}) FROM {})", value_, seen);
  if (const auto overlap = refresh_->append_overlap) {
    start += " - " + (kind_ == kNumber ? Ticks(overlap->count())
                                       : fmt::format("to_milliseconds({})", overlap->count()));
    // An overlap that reaches into a day covers the whole of it.
    if (kind_ == kDate) start = fmt::format("CAST({} AS DATE)", start);
  }
  return fmt::format("({} >= {}) IS NOT FALSE", value_, start);
}

}  // namespace hayfork
