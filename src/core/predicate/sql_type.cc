#include "core/predicate/sql_type.h"

#include <array>
#include <vector>

#include <arrow/extension/opaque.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include "core/base/names.h"

namespace hayfork {
namespace {

std::string Members(const arrow::DataType& type) {
  std::vector<std::string> members;
  for (const auto& field : type.fields()) {
    members.push_back(Quote(field->name(), '"') + " " + SqlTypeName(*field->type()));
  }
  return fmt::format("({})", fmt::join(members, ", "));
}

std::string TimestampName(const arrow::TimestampType& type) {
  if (!type.timezone().empty()) {
    return type.unit() == arrow::TimeUnit::NANO ? "TIMESTAMPTZ_NS" : "TIMESTAMP WITH TIME ZONE";
  }
  constexpr std::array kNames = {"TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"};
  return kNames[type.unit()];
}

}  // namespace

std::string ExtensionSqlName(const arrow::ExtensionType& type) {
  const std::string name = type.extension_name();
  if (name == "arrow.uuid") return "UUID";
  if (name == "arrow.json") return "JSON";
  if (name == "arrow.bool8") return "BOOLEAN";
  if (name != "arrow.opaque") return "";
  const auto& opaque = static_cast<const arrow::extension::OpaqueType&>(type);
  if (opaque.vendor_name() != "DuckDB") return "";
  const std::string_view inner = opaque.type_name();
  const arrow::DataType& storage = *type.storage_type();
  if (inner == "time_tz" && storage.byte_width() == 8) return "TIME WITH TIME ZONE";
  const bool wide = (inner == "hugeint" || inner == "uhugeint") && storage.byte_width() == 16;
  const bool bytes = (inner == "bit" || inner == "bignum") && storage.id() == arrow::Type::BINARY;
  return wide || bytes ? AsciiUpper(inner) : "";
}

std::string SqlTypeName(const arrow::DataType& type) {
  using arrow::Type;
  // clang-format off
  switch (type.id()) {
    case Type::BOOL: return "BOOLEAN";
    case Type::INT8: return "TINYINT";
    case Type::INT16: return "SMALLINT";
    case Type::INT32: return "INTEGER";
    case Type::INT64: return "BIGINT";
    case Type::UINT8: return "UTINYINT";
    case Type::UINT16: return "USMALLINT";
    case Type::UINT32: return "UINTEGER";
    case Type::UINT64: return "UBIGINT";
    case Type::FLOAT: return "FLOAT";
    case Type::DOUBLE: return "DOUBLE";
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return fmt::format("DECIMAL({},{})", decimal.precision(), decimal.scale());
    }
    case Type::DATE32: return "DATE";
    case Type::TIME64:
      return static_cast<const arrow::TimeType&>(type).unit() == arrow::TimeUnit::NANO ? "TIME_NS" : "TIME";
    case Type::TIMESTAMP: return TimestampName(static_cast<const arrow::TimestampType&>(type));
    case Type::INTERVAL_MONTH_DAY_NANO: return "INTERVAL";
    case Type::STRING: return "VARCHAR";
    case Type::BINARY: return "BLOB";
    case Type::LIST: return SqlTypeName(*type.field(0)->type()) + "[]";
    case Type::FIXED_SIZE_LIST:
      return fmt::format("{}[{}]", SqlTypeName(*type.field(0)->type()),
                         static_cast<const arrow::FixedSizeListType&>(type).list_size());
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return fmt::format("MAP({}, {})", SqlTypeName(*map.key_type()), SqlTypeName(*map.item_type()));
    }
    case Type::STRUCT: return "STRUCT" + Members(type);
    case Type::SPARSE_UNION: return "UNION" + Members(type);
    case Type::EXTENSION: {
      const std::string name = ExtensionSqlName(static_cast<const arrow::ExtensionType&>(type));
      return name.empty() ? type.ToString() : name;
    }
    default: return type.ToString();
  }
  // clang-format on
}

}  // namespace hayfork
