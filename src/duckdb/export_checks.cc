#include "duckdb/export_checks.h"

#include <string>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>

#include "core/base/error.h"
#include "duckdb/repairs/repairs.h"

namespace hayfork {
namespace {

/// An extension that Arrow does not know stays in the field's metadata.
std::string ExtensionNameOf(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::EXTENSION) {
    return static_cast<const arrow::ExtensionType&>(*field.type()).extension_name();
  }
  return field.metadata() ? field.metadata()->Get("ARROW:extension:name").ValueOr("") : "";
}

/// Returns the type that the field would lose, with advice on what to use instead, or "".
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

}  // namespace

arrow::Status CheckKeepsType(const arrow::Field& column) {
  const std::string_view lost = LostType(column);
  if (lost.empty()) return arrow::Status::OK();
  return Invalid("column \"{}\" cannot keep the type {}", column.name(), lost);
}

arrow::Status CheckHasNoCollation(const duck::Schema& columns) {
  for (duck::idx_t i = 0; i < columns.GetFieldCount(); ++i) {
    if (!HasCollation(columns.GetFieldType(i))) continue;
    return Invalid(
        "column \"{}\" cannot keep its collation; leave it out here, and write COLLATE where the "
        "column is compared",
        columns.GetFieldName(i));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
