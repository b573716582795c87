#include "duckdb/constant.h"

#include <limits>

namespace hayfork {
namespace {

using Id = duck::LogicalTypeId;

KeyType Word(KeyType::Family family, int scale = 0, int precision = 0) {
  return {family, KeyType::kWord, static_cast<int8_t>(scale), static_cast<int8_t>(precision)};
}

template <typename Wide>
UInt128 Join(Wide value) {
  return (UInt128{static_cast<uint64_t>(value.upper)} << 64) | value.lower;
}

/// The API reads a decimal only at a width and scale known at compile time, but its text is exact.
Int128 DecimalDigits(const duck::Value& value) {
  const std::string text = value.ToText();
  Int128 digits = 0;
  for (char c : text) {
    if (c >= '0' && c <= '9') digits = digits * 10 + (c - '0');
  }
  return text[0] == '-' ? -digits : digits;
}

Int128 CountOf(const duck::Value& value, Id id) {
  // clang-format off
  switch (id) {
    case Id::BOOLEAN: return value.Get<bool>() ? 1 : 0;
    case Id::TINYINT: return value.Get<int8_t>();
    case Id::SMALLINT: return value.Get<int16_t>();
    case Id::INTEGER: return value.Get<int32_t>();
    case Id::UTINYINT: return value.Get<uint8_t>();
    case Id::USMALLINT: return value.Get<uint16_t>();
    case Id::UINTEGER: return value.Get<uint32_t>();
    case Id::UBIGINT: return value.Get<uint64_t>();
    case Id::HUGEINT: return static_cast<Int128>(Join(value.Get<duck::int128_t>()));
    case Id::DECIMAL: return DecimalDigits(value);
    case Id::DATE: return value.Get<duck::date_t>().days;
    case Id::TIME: return value.Get<duck::dtime_t>().micros;
    case Id::TIME_NS: return value.Get<duck::dtime_ns_t>().nanos;
    case Id::TIMESTAMP_SEC: return value.Get<duck::timestamp_s_t>().seconds;
    case Id::TIMESTAMP_MS: return value.Get<duck::timestamp_ms_t>().millis;
    case Id::TIMESTAMP: return value.Get<duck::timestamp_t>().micros;
    case Id::TIMESTAMP_NS: return value.Get<duck::timestamp_ns_t>().nanos;
    case Id::TIMESTAMP_TZ: return value.Get<duck::timestamp_tz_t>().micros;
    case Id::TIMESTAMP_TZ_NS: return value.Get<duck::timestamp_tz_ns_t>().nanos;
    case Id::INTERVAL: {
      const auto interval = value.Get<duck::interval_t>();
      return IntervalNanos(interval.months, interval.days, 0) + Int128{interval.micros} * 1000;
    }
    default: return value.Get<int64_t>();
  }
  // clang-format on
}

Key BytesOf(const duck::Value& value, Id id) {
  if (id == Id::VARCHAR) return Key(value.Get<duck::varchar_t>().view());
  if (id == Id::BLOB) return Key(value.Get<duck::blob_t>().view());
  if (id == Id::BIT) return Key(value.Get<duck::bit_t>().view());
  const auto uuid = value.Get<duck::uuid_t>().Decode();
  return {reinterpret_cast<const char*>(uuid.bytes), sizeof(uuid.bytes)};
}

bool IsInfinite(Int128 count, const KeyType& type) {
  const Int128 limit = type.family == KeyType::kDate ? std::numeric_limits<int32_t>::max()
                                                     : std::numeric_limits<int64_t>::max();
  return type.counts_time() && (count >= limit || count <= -limit);
}

}  // namespace

std::optional<KeyType> KeyTypeOf(const duck::LogicalType& type) {
  // clang-format off
  switch (type.GetTypeId()) {
    case Id::BOOLEAN: return Word(KeyType::kBool);
    case Id::TINYINT: case Id::SMALLINT: case Id::INTEGER: case Id::BIGINT:
    case Id::UTINYINT: case Id::USMALLINT: case Id::UINTEGER:
      return Word(KeyType::kNumber);
    case Id::UBIGINT: return KeyType{KeyType::kNumber, KeyType::kUnsignedWord};
    case Id::HUGEINT: return KeyType{KeyType::kNumber, KeyType::kWide};
    case Id::UHUGEINT: return KeyType{KeyType::kNumber, KeyType::kUnsignedWide};
    case Id::DECIMAL:
      return KeyType{KeyType::kNumber, type.GetDecimalWidth() > 18 ? KeyType::kWide : KeyType::kWord,
                     static_cast<int8_t>(type.GetDecimalScale())};
    case Id::FLOAT: return Word(KeyType::kFloat, 0, 7);
    case Id::DOUBLE: return Word(KeyType::kFloat, 0, 15);
    case Id::DATE: return Word(KeyType::kDate);
    case Id::TIME: return Word(KeyType::kTime, 6);
    case Id::TIME_NS: return Word(KeyType::kTime, 9);
    case Id::TIMESTAMP_SEC: return Word(KeyType::kTimestamp, 0);
    case Id::TIMESTAMP_MS: return Word(KeyType::kTimestamp, 3);
    case Id::TIMESTAMP: return Word(KeyType::kTimestamp, 6);
    case Id::TIMESTAMP_NS: return Word(KeyType::kTimestamp, 9);
    case Id::TIMESTAMP_TZ: return Word(KeyType::kZonedTimestamp, 6);
    case Id::TIMESTAMP_TZ_NS: return Word(KeyType::kZonedTimestamp, 9);
    case Id::INTERVAL: return KeyType{KeyType::kInterval, KeyType::kWide, 9};
    case Id::VARCHAR: return KeyType{KeyType::kText};
    case Id::BLOB: return KeyType{KeyType::kBlob};
    case Id::UUID: return KeyType{KeyType::kUuid};
    case Id::BIT: return KeyType{KeyType::kUnordered};
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Constant> ReadConstant(const duck::Value& value) {
  const duck::LogicalType logical = value.GetLogicalType();
  const std::optional<KeyType> type = KeyTypeOf(logical);
  if (!type) return std::nullopt;
  const Id id = logical.GetTypeId();
  Constant constant{.type = *type};
  if (type->form == KeyType::kBytes) {
    constant.key = BytesOf(value, id);
  } else if (type->family == KeyType::kFloat) {
    constant.real = id == Id::FLOAT ? value.Get<float>() : value.Get<double>();
    constant.key = WordKey(FloatWord(constant.real));
  } else if (id == Id::UHUGEINT) {
    const auto wide = value.Get<duck::uint128_t>();
    constant.key = WideKey(wide.upper, wide.lower);
    if ((wide.upper & kSignBit) == 0) constant.count = static_cast<Int128>(Join(wide));
  } else {
    const Int128 count = CountOf(value, id);
    constant.key = *CountKey(count, *type);
    if (!IsInfinite(count, *type)) constant.count = count;
  }
  return constant;
}

}  // namespace hayfork
