#include "format/flat_formatter.h"

#include <cmath>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include "core/base/bytes.h"
#include "core/predicate/sql_type.h"
#include "format/json_text.h"
#include "format/number_text.h"
#include "format/time_text.h"

namespace hayfork {
namespace {

template <typename T>
T StoredAs(const ColumnView& view, int64_t row) {
  return LoadLittle<T>(view.Stored(row));
}

int64_t IntegerAt(const ColumnView& view, int64_t row) {
  return static_cast<int64_t>(view.Word(row) ^ kSignBit);
}

template <typename Float>
void AppendFloat(Float number, Notation notation, std::string& out) {
  if (notation == Notation::kSql) {
    AppendSqlFloat(number, out);
  } else if (!std::isfinite(number)) {
    out += NonFiniteName(number);
  } else {
    const size_t start = out.size();
    AppendNumber(number, out);
    if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  }
}

void AppendBlob(std::string_view bytes, Notation notation, std::string& out) {
  if (notation == Notation::kPortable) return AppendHex(bytes, /*upper_case=*/false, out);
  for (const char& c : bytes) {
    if (c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"') {
      out += c;
    } else {
      AppendHex({&c, 1}, /*upper_case=*/true, out += "\\x");
    }
  }
}

/// The first byte of a BIT value counts the bits of padding that follow it.
void AppendBits(std::string_view bytes, std::string& out) {
  if (bytes.empty()) return;
  for (size_t bit = 8 + static_cast<uint8_t>(bytes[0]); bit < 8 * bytes.size(); ++bit) {
    out += (bytes[bit / 8] >> (7 - bit % 8) & 1) != 0 ? '1' : '0';
  }
}

/// A TIMETZ has 40 bits of microseconds, then 24 that count down from the most easterly offset.
void AppendZonedTime(uint64_t bits, Notation notation, std::string& out) {
  constexpr int64_t kMostOffset = 16 * 3600 - 1;
  AppendTime({static_cast<int64_t>(bits >> 24), 1'000'000}, notation, out);
  AppendUtcOffset(kMostOffset - static_cast<int64_t>(bits & 0xFFFFFF), notation, out);
}

/// DuckDB's infinite dates and timestamps are the largest value of their type, and its negative.
bool AppendIfInfinite(int64_t value, int64_t largest, std::string& out) {
  if (value != largest && value != -largest) return false;
  out += value > 0 ? "infinity" : "-infinity";
  return true;
}

}  // namespace

FlatFormatter::FlatFormatter(const arrow::DataType& type, Notation notation,
                             const ZoneOffsets* zones)
    : kind_(KindOf(type)), notation_(notation), zones_(NeedsZoneOffsets(type) ? zones : nullptr) {
  if (kind_ == Kind::kDecimal) {
    precision_ = static_cast<const arrow::DecimalType&>(type).precision();
    scale_ = static_cast<const arrow::DecimalType&>(type).scale();
  } else if (kind_ == Kind::kTime) {
    ticks_per_second_ = TicksPerSecond(static_cast<const arrow::TimeType&>(type).unit());
  } else if (type.id() == arrow::Type::TIMESTAMP) {
    ticks_per_second_ = TicksPerSecond(static_cast<const arrow::TimestampType&>(type).unit());
  }
}

FlatFormatter::Kind FlatFormatter::KindOf(const arrow::DataType& type) {
  using arrow::Type;
  // clang-format off
  switch (type.id()) {
    case Type::BOOL: return Kind::kBoolean;
    case Type::UINT64: return Kind::kUnsigned64;
    case Type::FLOAT: return Kind::kFloat;
    case Type::DOUBLE: return Kind::kDouble;
    case Type::DECIMAL128: return Kind::kDecimal;
    case Type::STRING: return Kind::kText;
    case Type::BINARY: return Kind::kBlob;
    case Type::DATE32: return Kind::kDate;
    case Type::TIME64: return Kind::kTime;
    case Type::INTERVAL_MONTH_DAY_NANO: return Kind::kInterval;
    case Type::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty()
                 ? Kind::kTimestamp : Kind::kZonedTimestamp;
    case Type::EXTENSION: break;
    default: return Kind::kInteger;
  }
  // clang-format on
  const std::string name = ExtensionSqlName(static_cast<const arrow::ExtensionType&>(type));
  if (name == "JSON") return Kind::kJson;
  if (name == "UHUGEINT") return Kind::kUnsigned128;
  if (name == "BIGNUM") return Kind::kBignum;
  if (name == "BIT") return Kind::kBits;
  return name == "UUID" ? Kind::kUuid : Kind::kZonedTime;
}

void FlatFormatter::AppendText(const ColumnView& view, int64_t row, std::string& out) const {
  switch (kind_) {
    case Kind::kBoolean:
      out += IntegerAt(view, row) != 0 ? "true" : "false";
      return;
    case Kind::kInteger:
      return AppendNumber(IntegerAt(view, row), out);
    case Kind::kUnsigned64:
      return AppendNumber(view.Word(row), out);
    case Kind::kUnsigned128:
      out += fmt::to_string(StoredAs<__uint128_t>(view, row));
      return;
    case Kind::kBignum:
      return AppendBignum(view.Bytes(row), out);
    case Kind::kFloat:
      return AppendFloat(StoredAs<float>(view, row), notation_, out);
    case Kind::kDouble:
      return AppendFloat(StoredAs<double>(view, row), notation_, out);
    case Kind::kDecimal:
      return AppendDecimal(StoredAs<Int128>(view, row), scale_,
                           notation_ == Notation::kPortable || precision_ > scale_, out);
    case Kind::kText:
    case Kind::kJson:
      out += view.Bytes(row);
      return;
    case Kind::kBlob:
      return AppendBlob(view.Bytes(row), notation_, out);
    case Kind::kBits:
      return AppendBits(view.Bytes(row), out);
    case Kind::kUuid:
      AppendHex(view.Bytes(row), /*upper_case=*/false, out);
      for (const size_t from_end : {24, 20, 16, 12}) out.insert(out.size() - from_end, 1, '-');
      return;
    case Kind::kDate:
      if (AppendIfInfinite(IntegerAt(view, row), INT32_MAX, out)) return;
      return AppendDate(IntegerAt(view, row), notation_, out);
    case Kind::kTime:
      return AppendTime({IntegerAt(view, row), ticks_per_second_}, notation_, out);
    case Kind::kZonedTime:
      return AppendZonedTime(StoredAs<uint64_t>(view, row), notation_, out);
    case Kind::kTimestamp:
    case Kind::kZonedTimestamp:
      return AppendInstant(IntegerAt(view, row), out);
    case Kind::kInterval: {
      const auto value = StoredAs<arrow::MonthDayNanoIntervalType::MonthDayNanos>(view, row);
      return AppendInterval(value.months, value.days, value.nanoseconds, notation_, out);
    }
  }
}

void FlatFormatter::AppendInstant(int64_t ticks, std::string& out) const {
  if (AppendIfInfinite(ticks, INT64_MAX, out)) return;
  const bool is_local = zones_ != nullptr && notation_ == Notation::kSql;
  const int64_t offset = is_local ? zones_->At(DivideDown(ticks, ticks_per_second_).first) : 0;
  AppendTimestamp({ticks, ticks_per_second_}, offset, notation_, out);
  if (kind_ == Kind::kTimestamp) return;
  if (notation_ == Notation::kPortable) {
    out += 'Z';
  } else {
    // DuckDB applies the seconds of an offset, but does not print them.
    AppendUtcOffset(offset - offset % 60, notation_, out);
  }
}

void FlatFormatter::AppendJson(const ColumnView& view, int64_t row, std::string& out) const {
  const bool is_sql = notation_ == Notation::kSql;
  if (kind_ <= Kind::kBignum) return AppendText(view, row, out);
  if (kind_ == Kind::kJson && is_sql) return AppendJsonDocument(view.Bytes(row), out);
  if (kind_ == Kind::kText || kind_ == Kind::kJson) {
    return AppendJsonString(view.Bytes(row), out, is_sql ? kSqlEscapes : kPortableEscapes);
  }
  if (kind_ == Kind::kFloat || kind_ == Kind::kDouble) {
    const double number =
        kind_ == Kind::kFloat ? StoredAs<float>(view, row) : StoredAs<double>(view, row);
    if (!std::isfinite(number)) return AppendJsonString(NonFiniteName(number), out);
    return is_sql ? AppendJsonFloat(number, out) : AppendText(view, row, out);
  }
  if (kind_ == Kind::kDecimal) {
    // to_json writes a decimal as a double if every value of its type survives that.
    constexpr int kDoubleDigits = 15;
    const auto digits = StoredAs<Int128>(view, row);
    if (!is_sql || precision_ > kDoubleDigits) {
      return AppendDecimal(digits, scale_, /*leading_zero=*/true, out);
    }
    const uint64_t unit = arrow::Decimal128::GetScaleMultiplier(scale_).low_bits();
    return AppendJsonFloat(static_cast<double>(digits) / static_cast<double>(unit), out);
  }
  if (kind_ == Kind::kBlob && is_sql) {
    std::string text;
    AppendText(view, row, text);
    return AppendJsonString(text, out);
  }
  AppendText(view, row, out += '"');
  out += '"';
}

}  // namespace hayfork
