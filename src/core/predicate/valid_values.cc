#include "core/predicate/valid_values.h"

#include <optional>
#include <type_traits>

#include <arrow/api.h>
#include <arrow/extension_type.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/nested_type.h"
#include "core/predicate/key.h"
#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

constexpr int64_t kSecondsInSqlDay = 86'400;

/// The first value, NULLs aside, that `is_valid` rejects. Each value is stored as a `T`.
template <typename T, typename Test>
std::optional<T> FirstInvalid(const arrow::ArrayData& data, const Test& is_valid) {
  if (data.length == 0) return std::nullopt;
  const uint8_t* values = data.buffers[1]->data() + data.offset * sizeof(T);
  // Nearly all values are valid, so whole blocks are first tested without a branch.
  constexpr int64_t kBlock = 64;
  int64_t i = 0;
  for (; i + kBlock <= data.length; i += kBlock) {
    int invalid = 0;
    for (int64_t j = 0; j < kBlock; ++j) {
      invalid |= static_cast<int>(!is_valid(LoadLittle<T>(values + (i + j) * sizeof(T))));
    }
    if (invalid != 0) break;
  }
  for (; i < data.length; ++i) {
    const auto value = LoadLittle<T>(values + i * sizeof(T));
    if (!is_valid(value) && data.IsValid(i)) return value;
  }
  return std::nullopt;
}

int64_t UnitsInSecond(arrow::TimeUnit::type unit) {
  return static_cast<int64_t>(PowerOfTen(3 * static_cast<int>(unit)));
}

template <typename T>
arrow::Status CheckTimesOfDay(const arrow::ArrayData& data, const arrow::TimeType& type) {
  const int64_t day = kSecondsInSqlDay * UnitsInSecond(type.unit());
  if (!FirstInvalid<T>(data, [day](T time) { return time >= 0 && time <= day; })) {
    return arrow::Status::OK();
  }
  return Invalid(
      "a TIME lies outside the day, from 00:00 to 24:00; store a length of time as a duration or "
      "as a number");
}

/// SQL's timestamps are those that fit in microseconds, and the two infinities.
arrow::Status CheckTimestamps(const arrow::ArrayData& data, const arrow::TimestampType& type) {
  constexpr int64_t kEarliestMicros = -9'223'372'022'400'000'000;
  const bool nanos = type.unit() == arrow::TimeUnit::NANO;
  const int64_t micros_in_unit = nanos ? 1 : 1'000'000 / UnitsInSecond(type.unit());
  const int64_t least = nanos ? -INT64_MAX : kEarliestMicros / micros_in_unit;
  const int64_t most = INT64_MAX / micros_in_unit;
  const auto invalid = FirstInvalid<int64_t>(data, [=](int64_t count) {
    return (count >= least && count <= most) || count == INT64_MAX || count == -INT64_MAX;
  });
  if (!invalid) return arrow::Status::OK();
  return Invalid("a timestamp lies outside the range of {}; {}", SqlTypeName(type),
                 *invalid == INT64_MIN ? "it may be pandas' NaT, which must be stored as NULL"
                                       : "it may have been stored with the wrong unit");
}

template <typename T>
bool FitsPrecision(const arrow::ArrayData& data, const arrow::DecimalType& type) {
  using Unsigned = std::conditional_t<sizeof(T) == sizeof(UInt128), UInt128, uint64_t>;
  const auto most = static_cast<Unsigned>(PowerOfTen(type.precision()) - 1);
  return !FirstInvalid<T>(
      data, [most](T digits) { return static_cast<Unsigned>(digits) + most <= 2 * most; });
}

template <typename T>
arrow::Status CheckDecimals(const arrow::ArrayData& data, const arrow::DecimalType& type) {
  if (FitsPrecision<T>(data, type)) return arrow::Status::OK();
  return Invalid("a value has more digits than its DECIMAL({},{}); store it with a wider type",
                 type.precision(), type.scale());
}

/// A TIMETZ has 40 bits of microseconds, then 24 that count down from the greatest offset.
bool IsZonedTime(uint64_t bits) {
  constexpr uint64_t kGreatestOffsetSeconds = 16 * 3600 - 1;
  return bits >> 24 <= kSecondsInSqlDay * 1'000'000 &&
         (bits & 0xFFFFFF) <= 2 * kGreatestOffsetSeconds;
}

/// A BIT has a byte that counts its bits of padding, then the bits.
bool IsBitString(std::string_view bytes) {
  return !bytes.empty() && static_cast<uint8_t>(bytes[0]) < (bytes.size() > 1 ? 8 : 1);
}

/// A BIGNUM has three bytes of sign and length, then the magnitude. A negative number has every
/// bit flipped.
bool IsBignum(std::string_view bytes) {
  if (bytes.size() < 4) return false;
  uint32_t header = 0;
  for (const char byte : bytes.substr(0, 3)) header = header << 8 | static_cast<uint8_t>(byte);
  const bool negative = (header & 0x800000) == 0;
  return ((negative ? ~header : header) & 0x7FFFFF) == bytes.size() - 3;
}

arrow::Status CheckExtension(const arrow::ArrayData& data, const arrow::ExtensionType& type) {
  const std::shared_ptr<arrow::ArrayData> storage = data.Copy();
  storage->type = type.storage_type();
  const std::string name = ExtensionSqlName(type);
  bool valid = true;
  if (name == "TIME WITH TIME ZONE") {
    valid = !FirstInvalid<uint64_t>(*storage, IsZonedTime);
  } else if (name == "BIT" || name == "BIGNUM") {
    for (const std::optional<std::string_view> bytes : arrow::BinaryArray(storage)) {
      valid = valid && (!bytes || (name == "BIT" ? IsBitString(*bytes) : IsBignum(*bytes)));
    }
  }
  if (!valid) return Invalid("it is declared as {}, but holds other bytes; store it as BLOB", name);
  return CheckSqlValues(*storage);
}

/// The same array, with its times and decimals as plain bytes.
std::shared_ptr<arrow::ArrayData> WithoutRanges(const arrow::ArrayData& data) {
  std::shared_ptr<arrow::ArrayData> plain = data.Copy();
  if (plain->type->id() == arrow::Type::EXTENSION) {
    plain->type = static_cast<const arrow::ExtensionType&>(*data.type).storage_type();
  }
  arrow::FieldVector fields = plain->type->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    plain->child_data[i] = WithoutRanges(*plain->child_data[i]);
    fields[i] = fields[i]->WithType(plain->child_data[i]->type);
  }
  const bool has_range = arrow::is_decimal(plain->type->id()) || arrow::is_time(plain->type->id());
  plain->type = has_range ? arrow::fixed_size_binary(plain->type->byte_width())
                          : WithChildren(plain->type, fields);
  return plain;
}

}  // namespace

arrow::Status CheckArrowLayout(const arrow::ArrayData& data) {
  return arrow::MakeArray(WithoutRanges(data))->ValidateFull();
}

arrow::Status CheckSqlValues(const arrow::ArrayData& data) {
  using arrow::Type;
  const arrow::DataType& type = *data.type;
  // clang-format off
  switch (type.id()) {
    case Type::TIME32: return CheckTimesOfDay<int32_t>(data, static_cast<const arrow::TimeType&>(type));
    case Type::TIME64: return CheckTimesOfDay<int64_t>(data, static_cast<const arrow::TimeType&>(type));
    case Type::TIMESTAMP: return CheckTimestamps(data, static_cast<const arrow::TimestampType&>(type));
    case Type::DECIMAL32: return CheckDecimals<int32_t>(data, static_cast<const arrow::DecimalType&>(type));
    case Type::DECIMAL64: return CheckDecimals<int64_t>(data, static_cast<const arrow::DecimalType&>(type));
    case Type::DECIMAL128: return CheckDecimals<Int128>(data, static_cast<const arrow::DecimalType&>(type));
    case Type::EXTENSION: return CheckExtension(data, static_cast<const arrow::ExtensionType&>(type));
    case Type::DICTIONARY: return CheckSqlValues(*data.dictionary);
    default: break;
  }
  // clang-format on
  if (type.id() == Type::DATE32 &&
      FirstInvalid<int32_t>(data, [](int32_t day) { return day != INT32_MIN; })) {
    return Invalid("a date lies outside the range of DATE; store a missing date as NULL");
  }
  for (const auto& child : data.child_data) ARROW_RETURN_NOT_OK(CheckSqlValues(*child));
  return arrow::Status::OK();
}

arrow::Status CheckHugeintsFitArrow(const arrow::RecordBatch& batch) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_RETURN_NOT_OK(CheckHugeintsFitArrow(*batch.column_data(i), batch.column_name(i)));
  }
  return arrow::Status::OK();
}

arrow::Status CheckHugeintsFitArrow(const arrow::ArrayData& column, std::string_view name) {
  for (const auto& child : column.child_data) {
    ARROW_RETURN_NOT_OK(CheckHugeintsFitArrow(*child, name));
  }
  if (column.type->id() != arrow::Type::DECIMAL128 ||
      FitsPrecision<Int128>(column, static_cast<const arrow::DecimalType&>(*column.type))) {
    return arrow::Status::OK();
  }
  return Invalid(
      "column \"{}\" has a HUGEINT of 39 digits, which Arrow's decimal of 38 digits cannot hold; "
      "cast it to VARCHAR",
      name);
}

}  // namespace hayfork
