#include "server/value_text.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <vector>

#include <arrow/api.h>
#include <arrow/extension_type.h>
#include <fmt/format.h>

#include "core/predicate/sql_type.h"

namespace hayfork {
namespace {

using arrow::Type;
using Unsigned128 = __uint128_t;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

template <typename T>
T LoadAt(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

template <typename Number>
void AppendNumber(Number number, std::string& out) {
  char digits[32];
  out.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

/// With zeros before it, up to `width` digits.
void AppendPadded(uint64_t number, int width, std::string& out) {
  char digits[20];
  char* first = std::end(digits);
  for (; number > 0 || width > 0; number /= 10, --width)
    *--first = static_cast<char>('0' + number % 10);
  out.append(first, std::end(digits));
}

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    out += kDigits[static_cast<uint8_t>(byte) >> 4];
    out += kDigits[byte & 15];
  }
}

void AppendDecimal(Int128 digits, int scale, std::string& out) {
  if (digits < 0) out += '-';
  const auto magnitude = digits < 0 ? -static_cast<Unsigned128>(digits) : digits;
  const size_t start = out.size();
  if (magnitude >> 64 == 0) {
    AppendNumber(static_cast<uint64_t>(magnitude), out);
  } else {
    out += fmt::to_string(magnitude);
  }
  if (scale == 0) return;
  const auto length = static_cast<int>(out.size() - start);
  if (length <= scale) out.insert(start, scale + 1 - length, '0');
  out.insert(out.size() - scale, 1, '.');
}

/// False for NaN and the infinities, which JSON has no numbers for.
template <typename Float>
bool AppendFloat(Float number, std::string& out) {
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    return false;
  }
  const size_t start = out.size();
  AppendNumber(number, out);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  return true;
}

/// The quotient rounded down, and a remainder that is not negative.
std::pair<int64_t, int64_t> DivideDown(int64_t number, int64_t by) {
  const int64_t rest = number % by;
  return rest < 0 ? std::pair(number / by - 1, rest + by) : std::pair(number / by, rest);
}

void AppendDate(int64_t days, std::string& out) {
  // The calendar repeats every 400 years, and std::chrono's years end at 32767.
  const auto [cycles, day] = DivideDown(days, 146'097);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  if (year < 0 || year > 9999) out += year < 0 ? '-' : '+';
  AppendPadded(std::abs(year), 4, out);
  AppendPadded(static_cast<unsigned>(date.month()), 2, out += '-');
  AppendPadded(static_cast<unsigned>(date.day()), 2, out += '-');
}

void AppendFraction(int64_t nanos, std::string& out) {
  if (nanos == 0) return;
  int width = 9;
  for (; nanos % 1000 == 0; nanos /= 1000) width -= 3;
  AppendPadded(nanos, width, out += '.');
}

void AppendTime(int64_t ticks, int64_t ticks_per_second, std::string& out) {
  const auto [seconds, fraction] = DivideDown(ticks, ticks_per_second);
  AppendPadded(seconds / 3600, 2, out);
  AppendPadded(seconds / 60 % 60, 2, out += ':');
  AppendPadded(seconds % 60, 2, out += ':');
  AppendFraction(fraction * (kNanosPerSecond / ticks_per_second), out);
}

int64_t TicksPerSecond(arrow::TimeUnit::type unit) {
  constexpr int64_t kTicks[] = {1, 1000, 1'000'000, kNanosPerSecond};
  return kTicks[unit];
}

/// DuckDB's infinite dates and timestamps are the largest value, and its negative.
bool AppendIfInfinite(int64_t value, int64_t largest, std::string& out) {
  if (value != largest && value != -largest) return false;
  out += value > 0 ? "infinity" : "-infinity";
  return true;
}

void AppendInterval(const uint8_t* stored, std::string& out) {
  const auto [months, days, nanos] = LoadAt<arrow::MonthDayNanoIntervalType::MonthDayNanos>(stored);
  out += fmt::format("P{}M{}DT{}{}", months, days, nanos < 0 ? "-" : "",
                     std::abs(nanos / kNanosPerSecond));
  AppendFraction(std::abs(nanos % kNanosPerSecond), out);
  out += 'S';
}

/// 40 bits of microseconds, then 24 that count down from the most easterly offset.
void AppendZonedTime(uint64_t bits, std::string& out) {
  constexpr int64_t kMostOffset = 16 * 3600 - 1;
  const int64_t offset = kMostOffset - static_cast<int64_t>(bits & 0xFFFFFF);
  AppendTime(static_cast<int64_t>(bits >> 24), 1'000'000, out);
  AppendTime(std::abs(offset), 1, out += offset < 0 ? '-' : '+');
  if (offset % 60 == 0) out.resize(out.size() - 3);
}

/// The first byte counts the bits of padding that follow it.
void AppendBits(std::string_view bytes, std::string& out) {
  if (bytes.empty()) return;
  for (size_t bit = 8 + static_cast<uint8_t>(bytes[0]); bit < 8 * bytes.size(); ++bit) {
    out += (bytes[bit / 8] >> (7 - bit % 8) & 1) != 0 ? '1' : '0';
  }
}

/// A header of three bytes, then the magnitude, big-endian. A negative number's bits are inverted.
void AppendBignum(std::string_view bytes, std::string& out) {
  constexpr uint64_t kLimb = 1'000'000'000'000'000;
  const bool negative = !bytes.empty() && (bytes[0] & 0x80) == 0;
  std::vector<uint64_t> limbs = {0};
  for (const char byte : bytes.substr(std::min<size_t>(3, bytes.size()))) {
    uint64_t carry = static_cast<uint8_t>(negative ? ~byte : byte);
    for (uint64_t& limb : limbs) {
      carry += limb << 8;
      limb = carry % kLimb;
      carry /= kLimb;
    }
    if (carry > 0) limbs.push_back(carry);
  }
  if (negative) out += '-';
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
    AppendPadded(*limb, limb == limbs.rbegin() ? 1 : 15, out);
  }
}

/// What AppendFlat wrote, in JSON's terms.
enum class Written : uint8_t { kLiteral, kSafeString, kNothing };

Written AppendExtension(const arrow::ExtensionType& type, const ColumnView& view, int64_t row,
                        std::string& out) {
  const std::string name = ExtensionSqlName(type);
  if (name == "JSON") return Written::kNothing;
  if (name == "UHUGEINT") {
    out += fmt::to_string(LoadAt<Unsigned128>(view.Stored(row)));
    return Written::kLiteral;
  }
  if (name == "BIGNUM") {
    AppendBignum(view.Bytes(row), out);
    return Written::kLiteral;
  }
  if (name == "BIT") {
    AppendBits(view.Bytes(row), out);
  } else if (name == "UUID") {
    AppendHex(view.Bytes(row), out);
    for (const size_t from_end : {24, 20, 16, 12}) out.insert(out.size() - from_end, 1, '-');
  } else {
    AppendZonedTime(LoadAt<uint64_t>(view.Stored(row)), out);
  }
  return Written::kSafeString;
}

/// A value that is neither NULL nor nested. Text is left to the caller, who may have to escape it.
Written AppendFlat(const arrow::DataType& type, const ColumnView& view, int64_t row,
                   std::string& out) {
  const auto count = [&] { return static_cast<int64_t>(view.Word(row) ^ kSignBit); };
  switch (type.id()) {
    case Type::STRING:
      return Written::kNothing;
    case Type::EXTENSION:
      return AppendExtension(static_cast<const arrow::ExtensionType&>(type), view, row, out);
    case Type::BOOL:
      out += count() != 0 ? "true" : "false";
      return Written::kLiteral;
    case Type::UINT64:
      AppendNumber(view.Word(row), out);
      return Written::kLiteral;
    case Type::FLOAT:
      return AppendFloat(LoadAt<float>(view.Stored(row)), out) ? Written::kLiteral
                                                               : Written::kSafeString;
    case Type::DOUBLE:
      return AppendFloat(LoadAt<double>(view.Stored(row)), out) ? Written::kLiteral
                                                                : Written::kSafeString;
    case Type::DECIMAL128:
      AppendDecimal(LoadAt<Int128>(view.Stored(row)),
                    static_cast<const arrow::DecimalType&>(type).scale(), out);
      return Written::kLiteral;
    case Type::BINARY:
      AppendHex(view.Bytes(row), out);
      return Written::kSafeString;
    case Type::DATE32:
      if (!AppendIfInfinite(count(), INT32_MAX, out)) AppendDate(count(), out);
      return Written::kSafeString;
    case Type::TIME64:
      AppendTime(count(), TicksPerSecond(static_cast<const arrow::TimeType&>(type).unit()), out);
      return Written::kSafeString;
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      if (AppendIfInfinite(count(), INT64_MAX, out)) return Written::kSafeString;
      AppendTimestamp(count(), TicksPerSecond(timestamp.unit()), out);
      if (!timestamp.timezone().empty()) out += 'Z';
      return Written::kSafeString;
    }
    case Type::INTERVAL_MONTH_DAY_NANO:
      AppendInterval(view.Stored(row), out);
      return Written::kSafeString;
    default:  // The other result types are integers.
      AppendNumber(count(), out);
      return Written::kLiteral;
  }
}

void AppendFlatJson(const arrow::DataType& type, const ColumnView& view, int64_t row,
                    std::string& out) {
  if (view.IsNull(row)) {
    out += "null";
    return;
  }
  const size_t start = out.size();
  const Written written = AppendFlat(type, view, row, out);
  if (written == Written::kNothing) AppendJsonString(view.Bytes(row), out);
  if (written == Written::kSafeString) out.insert(start, 1, '"') += '"';
}

void AppendAnyJson(const arrow::DataType& type, const arrow::ArrayData& data, int64_t row,
                   std::string& out);

/// The rows of a list's or a map's child that belong to `row`.
std::pair<int64_t, int64_t> ItemsOf(const arrow::ArrayData& data, int64_t row) {
  if (data.type->id() != Type::FIXED_SIZE_LIST) {
    return {data.GetValues<int32_t>(1)[row], data.GetValues<int32_t>(1)[row + 1]};
  }
  const int64_t size = static_cast<const arrow::FixedSizeListType&>(*data.type).list_size();
  return {(data.offset + row) * size, (data.offset + row + 1) * size};
}

/// An object, whose keys are made strings if they are not.
void AppendMap(const arrow::MapType& type, const arrow::ArrayData& data, int64_t row,
               std::string& out) {
  const arrow::ArrayData& entries = *data.child_data[0];
  const auto [begin, end] = ItemsOf(data, row);
  out += '{';
  for (int64_t i = begin; i < end; ++i) {
    if (i > begin) out += ',';
    std::string key;
    AppendAnyJson(*type.key_type(), *entries.child_data[0], entries.offset + i, key);
    if (key.starts_with('"')) {
      out += key;
    } else {
      AppendJsonString(key, out);
    }
    AppendAnyJson(*type.item_type(), *entries.child_data[1], entries.offset + i, out += ':');
  }
  out += '}';
}

void AppendAnyJson(const arrow::DataType& type, const arrow::ArrayData& data, int64_t row,
                   std::string& out) {
  if (!arrow::is_nested(type.id())) return AppendFlatJson(type, ColumnView(data), row, out);
  const auto member = [&](int i) {
    AppendJsonString(type.field(i)->name(), out);
    AppendAnyJson(*type.field(i)->type(), *data.child_data[i], data.offset + row, out += ':');
  };
  if (data.IsNull(row)) {
    out += "null";
  } else if (type.id() == Type::MAP) {
    AppendMap(static_cast<const arrow::MapType&>(type), data, row, out);
  } else if (type.id() == Type::SPARSE_UNION) {
    out += '{';
    member(data.GetValues<int8_t>(1)[row]);
    out += '}';
  } else if (type.id() == Type::STRUCT) {
    out += '{';
    for (int i = 0; i < type.num_fields(); ++i) {
      if (i > 0) out += ',';
      member(i);
    }
    out += '}';
  } else {
    const auto [begin, end] = ItemsOf(data, row);
    out += '[';
    for (int64_t i = begin; i < end; ++i) {
      if (i > begin) out += ',';
      AppendAnyJson(*type.field(0)->type(), *data.child_data[0], i, out);
    }
    out += ']';
  }
}

}  // namespace

void AppendJson(const CellRef& cell, std::string& out) {
  if (arrow::is_nested(cell.type.id())) {
    AppendAnyJson(cell.type, *cell.fragment.batch()->column_data()[cell.column], cell.row, out);
  } else {
    AppendFlatJson(cell.type, cell.fragment.column(cell.column), cell.row, out);
  }
}

bool AppendPlain(const CellRef& cell, std::string& out) {
  if (arrow::is_nested(cell.type.id())) {
    if (cell.fragment.batch()->column_data()[cell.column]->IsNull(cell.row)) return false;
    AppendJson(cell, out);
    return true;
  }
  const ColumnView& view = cell.fragment.column(cell.column);
  if (view.IsNull(cell.row)) return false;
  if (AppendFlat(cell.type, view, cell.row, out) == Written::kNothing) out += view.Bytes(cell.row);
  return true;
}

void AppendJsonString(std::string_view text, std::string& out) {
  const auto special = [](char c) {
    return c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ';
  };
  out += '"';
  for (auto at = text.begin();; ++at) {
    const auto from = std::exchange(at, std::find_if(at, text.end(), special));
    out.append(std::to_address(from), at - from);
    if (at == text.end()) break;
    if (*at == '"' || *at == '\\' || *at == '\n') {
      (out += '\\') += *at == '\n' ? 'n' : *at;
    } else {
      AppendHex({std::to_address(at), 1}, out += "\\u00");
    }
  }
  out += '"';
}

void AppendTimestamp(int64_t ticks, int64_t ticks_per_second, std::string& out) {
  const auto [days, time] = DivideDown(ticks, kSecondsPerDay * ticks_per_second);
  AppendDate(days, out);
  AppendTime(time, ticks_per_second, out += 'T');
}

}  // namespace hayfork
