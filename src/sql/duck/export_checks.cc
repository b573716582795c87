#include "sql/duck/export_checks.h"

#include <algorithm>
#include <string>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"

namespace hayfork {
namespace {

/// An extension that Arrow does not know stays in the field's metadata.
std::string ExtensionNameOf(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::EXTENSION) {
    return static_cast<const arrow::ExtensionType&>(*field.type()).extension_name();
  }
  return field.metadata() ? field.metadata()->Get("ARROW:extension:name").ValueOr("") : "";
}

/// What is lost, and a type to use instead; or "".
std::string_view LostType(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::DICTIONARY) return "ENUM; cast it to VARCHAR";
  const std::string extension = ExtensionNameOf(field);
  if (extension.ends_with("variant")) return "VARIANT; cast it to JSON";
  if (extension.starts_with("geoarrow.")) return "GEOMETRY; use ST_AsWKB, or cast it to VARCHAR";
  for (const auto& member : field.type()->fields()) {
    if (const std::string_view lost = LostType(*member); !lost.empty()) return lost;
  }
  return "";
}

/// A product with 1000 that has wrapped is no multiple of 1000, unless it wrapped 125 times, which
/// takes some 73,000 years.
bool HasWrappedInterval(const std::shared_ptr<arrow::ArrayData>& data) {
  if (data->type->id() != arrow::Type::INTERVAL_MONTH_DAY_NANO) {
    return std::ranges::any_of(data->child_data, HasWrappedInterval);
  }
  const arrow::MonthDayNanoIntervalArray intervals(data);
  for (int64_t i = 0; i < intervals.length(); ++i) {
    if (intervals.IsValid(i) && intervals.Value(i).nanoseconds % 1000 != 0) return true;
  }
  return false;
}

}  // namespace

arrow::Status CheckKeepsType(const arrow::Field& column) {
  const std::string_view lost = LostType(column);
  if (lost.empty()) return arrow::Status::OK();
  return Invalid("column \"{}\" cannot keep the type {}", column.name(), lost);
}

arrow::Status CheckIntervals(const arrow::RecordBatch& batch) {
  if (std::ranges::none_of(batch.column_data(), HasWrappedInterval)) return arrow::Status::OK();
  return Invalid(
      "an INTERVAL has over 2,562,047 hours, which Arrow cannot hold; give it in days instead");
}

}  // namespace hayfork
