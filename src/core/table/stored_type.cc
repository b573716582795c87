#include "core/table/stored_type.h"

#include <algorithm>
#include <unordered_map>

#include <arrow/extension/json.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/base/error.h"
#include "core/base/names.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

/// SQL ignores the case of a struct's members, so `k` and `K` become `k` and `K_1`, as they do in
/// DuckDB's own Parquet reader.
arrow::FieldVector WithDistinctNames(arrow::FieldVector members) {
  std::unordered_map<std::string, int> repeats;
  for (auto& member : members) {
    std::string name = member->name();
    while (!name.empty()) {
      const auto [entry, is_new] = repeats.try_emplace(AsciiLower(name));
      if (is_new) break;
      name += fmt::format("_{}", ++entry->second);
    }
    if (name != member->name()) member = member->WithName(name);
  }
  return members;
}

class TypeMapper {
 public:
  TypeMapper(std::string zone, bool for_result) : zone_(std::move(zone)), for_result_(for_result) {}

  arrow::Result<TypePtr> Map(const TypePtr& type) const {
    using arrow::Type;
    // clang-format off
    switch (type->id()) {
      case Type::NA: return for_result_ ? type : arrow::int32();
      case Type::HALF_FLOAT: return arrow::float32();
      case Type::LARGE_STRING: case Type::STRING_VIEW: return arrow::utf8();
      case Type::LARGE_BINARY: case Type::BINARY_VIEW: case Type::FIXED_SIZE_BINARY: return arrow::binary();
      case Type::DATE64: return arrow::date32();
      case Type::TIME32: return arrow::time64(arrow::TimeUnit::MICRO);
      case Type::DURATION: case Type::INTERVAL_MONTHS: case Type::INTERVAL_DAY_TIME:
        return arrow::month_day_nano_interval();
      case Type::TIMESTAMP: return Timestamp(static_cast<const arrow::TimestampType&>(*type));
      case Type::DECIMAL32: case Type::DECIMAL64: case Type::DECIMAL128: case Type::DECIMAL256:
        return Decimal(static_cast<const arrow::DecimalType&>(*type));
      case Type::DICTIONARY: return Map(static_cast<const arrow::DictionaryType&>(*type).value_type());
      case Type::RUN_END_ENCODED: return Map(type->field(1)->type());
      case Type::EXTENSION: return Extension(type);
      default: return arrow::is_nested(type->id()) ? Nested(*type) : type;
    }
    // clang-format on
  }

 private:
  TypePtr Timestamp(const arrow::TimestampType& type) const {
    if (type.timezone().empty()) return arrow::timestamp(type.unit());
    return arrow::timestamp(std::max(type.unit(), arrow::TimeUnit::MICRO), zone_);
  }

  /// A decimal of over 38 digits gives up its last places, down to 18, and then its first digits.
  /// Conform fails on a value that needs them.
  static TypePtr Decimal(const arrow::DecimalType& type) {
    constexpr int kSqlDigits = 38;
    constexpr int kKeptFractionDigits = 18;
    const int scale = std::max(type.scale(), 0);
    const int whole = std::max(type.precision() - type.scale(), 0);
    if (whole + scale <= kSqlDigits) return arrow::decimal128(whole + scale, scale);
    return arrow::decimal128(kSqlDigits,
                             std::min(scale, std::max(kSqlDigits - whole, kKeptFractionDigits)));
  }

  arrow::Result<TypePtr> Extension(const TypePtr& type) const {
    const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
    const std::string name = ExtensionSqlName(extension);
    if (name.empty()) return Map(extension.storage_type());
    if (name == "BOOLEAN") return arrow::boolean();
    if (name == "JSON") return arrow::extension::json();
    if (name == "HUGEINT" && for_result_) return arrow::decimal128(38, 0);
    return type;
  }

  arrow::Result<TypePtr> Nested(const arrow::DataType& type) const {
    arrow::FieldVector members;
    for (const auto& field : type.fields()) {
      ARROW_ASSIGN_OR_RAISE(TypePtr member, Map(field->type()));
      members.push_back(arrow::field(field->name(), std::move(member)));
    }
    switch (type.id()) {
      case arrow::Type::STRUCT:
        return arrow::struct_(WithDistinctNames(std::move(members)));
      case arrow::Type::MAP:
        return arrow::map(members[0]->type()->field(0)->type(),
                          members[0]->type()->field(1)->type());
      case arrow::Type::FIXED_SIZE_LIST:
        return arrow::fixed_size_list(
            members[0]->type(), static_cast<const arrow::FixedSizeListType&>(type).list_size());
      case arrow::Type::SPARSE_UNION:
      case arrow::Type::DENSE_UNION: {
        TypePtr plain = arrow::sparse_union(members);
        const auto& given = static_cast<const arrow::UnionType&>(type);
        if (given.mode() == arrow::UnionMode::SPARSE &&
            given.type_codes() == static_cast<const arrow::UnionType&>(*plain).type_codes()) {
          return plain;
        }
        return Invalid("SQL has no type for {}; a union must be sparse, with codes from 0 up",
                       type.ToString());
      }
      default:
        return arrow::list(members[0]->type());
    }
  }

  std::string zone_;
  bool for_result_;
};

}  // namespace

arrow::Result<TypePtr> StoredType(const TypePtr& type) {
  return TypeMapper("UTC", false).Map(type);
}

arrow::Result<TypePtr> ResultType(const TypePtr& type, const std::string& time_zone) {
  return TypeMapper(time_zone, true).Map(type);
}

bool StoresInPlace(const arrow::DataType& type, const arrow::DataType& stored) {
  using arrow::Type;
  switch (type.id()) {
    case Type::DICTIONARY: {
      const auto& values = *static_cast<const arrow::DictionaryType&>(type).value_type();
      return values.id() != Type::DICTIONARY && StoresInPlace(values, stored);
    }
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return stored.id() == Type::STRING;
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return stored.id() == Type::BINARY;
    case Type::INTERVAL_MONTH_DAY_NANO:  // may hold nanoseconds, which SQL cannot
    case Type::EXTENSION:
      return false;
    default:
      return !arrow::is_nested(type.id()) && type.Equals(stored);
  }
}

}  // namespace hayfork
