#include "property/types.h"

#include "core/base/names.h"

namespace hayfork::property {
namespace {

using Values = std::vector<std::string>;

Values operator+(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// clang-format off
std::vector<Type> Numbers() {
  const Values u8 = {"0", "1", "2", "3", "9", "41", "127"};
  const Values i8 = u8 + Values{"-1", "-2", "-128"};
  const Values i32 = i8 + Values{"256", "16777217", "2147483647", "-2147483648"};
  const Values i64 = i32 + Values{"4294967297", "9007199254740992", "9007199254740993",
                                  "9223372036854775807", "-9223372036854775808"};
  const Values u64 = u8 + Values{"9007199254740993", "9223372036854775808", "18446744073709551615"};
  const Values cents = {"0", "1", "2", "9", "-1", "0.1", "1.5", "2.5", "-0.01", "-7.25", "8.9", "99.99"};
  const Values floats = cents + Values{"-0.0", "nan", "-nan", "inf", "-inf", "16777216", "1e-45", "3.4028235e38"};
  constexpr Family kNumber = Family::kNumber;
  return {
      {"TINYINT", kNumber, i8},
      {"SMALLINT", kNumber, i8 + Values{"255", "256", "32767", "-32768"}},
      {"INTEGER", kNumber, i32},
      {"BIGINT", kNumber, i64},
      {"HUGEINT", kNumber, i64 + Values{"18446744073709551616", "-18446744073709551617",
                                        "170141183460469231731687303715884105727"}},
      {"UTINYINT", kNumber, u8 + Values{"128", "255"}},
      {"USMALLINT", kNumber, u8 + Values{"256", "32768", "65535"}},
      {"UINTEGER", kNumber, u8 + Values{"16777217", "2147483648", "4294967295"}},
      {"UBIGINT", kNumber, u64},
      {"UHUGEINT", kNumber, u64 + Values{"18446744073709551616", "340282366920938463463374607431768211455"}},
      {"FLOAT", kNumber, floats},
      {"DOUBLE", kNumber, floats + Values{"5e-324", "9007199254740992", "9223372036854775808", "1.7976931348623157e308"}},
      {"DECIMAL(4,2)", kNumber, cents + Values{"-99.99", "1.49"}},
      {"DECIMAL(9,3)", kNumber, cents + Values{"1.495", "1.499", "999999.999"}},
      {"DECIMAL(18,4)", kNumber, cents + Values{"0.0001", "16777217", "-99999999999999.9999"}},
      {"DECIMAL(38,10)", kNumber, cents + Values{"0.1000000001", "9007199254740993", "-9999999999999999999999999999.9999999999"}},
  };
}

// The clocks of New York changed on 2024-03-10 and 2024-11-03, and Samoa had no 2011-12-30.
std::vector<Type> Instants() {
  const Values days = {"1970-01-01", "1969-12-31", "2011-12-30", "2011-12-31", "2024-02-29",
                       "2024-03-10", "2024-03-11", "2024-11-03", "infinity", "-infinity"};
  const Values far = {"0001-01-01", "9999-12-31"};
  const Values seconds = days + Values{
      "1969-12-31 23:59:59", "2024-03-10 01:59:59", "2024-03-10 02:30:00", "2024-03-10 03:10:00",
      "2024-03-10 07:20:00", "2024-11-03 01:30:00", "2024-11-03 05:30:00", "2024-11-03 06:30:00"};
  const Values millis = seconds + Values{"1969-12-31 23:59:59.5", "2024-03-10 23:59:59.999"};
  const Values micros = millis + Values{"1969-12-31 23:59:59.999999", "2024-03-10 02:30:00.0004"};
  constexpr Family kInstant = Family::kInstant;
  return {
      {"DATE", kInstant, days + far},
      {"TIMESTAMP_S", kInstant, seconds + far},
      {"TIMESTAMP_MS", kInstant, millis + far},
      {"TIMESTAMP", kInstant, micros + far},
      {"TIMESTAMP_NS", kInstant, micros + Values{"1969-12-31 23:59:59.999999999", "2024-03-10 02:30:00.000400001"}},
      {"TIMESTAMPTZ", kInstant, micros + Values{"2024-03-10 07:00:00+00", "2024-03-10 07:20:00+00",
                                                "2024-11-03 05:30:00+00", "2024-11-03 06:10:00+00"}},
  };
}

std::vector<Type> Others() {
  const Values times = {"00:00:00", "00:00:00.000001", "09:30:00", "12:00:00", "23:59:59.999999"};
  constexpr Family kAlone = Family::kAlone;
  return {
      {"VARCHAR", Family::kText,
       {"", " ", "a", "A", "ab", "abc", "abd", "b", "1", "01", "9", "kü", "kw", "it's", "100%", "a_c",
        "C:\\tmp\\log", "err-3", "err-8", "ERR-3 disk io", "color 7", "colour 7", "東京都", "京都",
        "İzmir depot", "izmir", "ſtart", "start", "STRAẞE", "straße", "ΟΔΟΣ", "οδος", "\u212Aelvin",
        "kelvin", "two\nlines", "\x7F", "a\U0010FFFF", "a\U0010FFFFz", "\U0010FFFF",
        "order-2031-000000017", "order-2031-000000018", "req=55840d41e9a58d4d took 1918ms",
        std::string(70, 'z'), std::string(70, 'z') + "a"}},
      {"BLOB", kAlone, {"", "a", "ab", "\\x00", "\\x00\\x00", "a\\x00", "\\x7F", "\\x80", "\\xC0\\xDE",
                        "\\xFF", "\\xFF\\xFF", "ab\\xE2", "a blob of more than twelve bytes"}},
      {"BOOLEAN", kAlone, {"true", "false"}},
      {"TIME", kAlone, times},
      {"TIME_NS", kAlone, times + Values{"00:00:00.000000001"}},
      {"TIMETZ", kAlone, {"00:00:00+00", "12:00:00+00", "13:00:00+01", "11:00:00-01", "23:59:59-12"}, false},
      {"INTERVAL", kAlone, {"0 days", "1 month", "30 days", "720 hours", "1 day", "24 hours", "-1 day", "1 year",
                            "360 days", "365 days", "1 microsecond", "1 month -1 day", "29 days"}},
      {"UUID", kAlone, {"00000000-0000-0000-0000-000000000000", "00000000-0000-0000-8000-000000000000",
                        "7fffffff-ffff-ffff-ffff-ffffffffffff", "80000000-0000-0000-0000-000000000000",
                        "0193a5c2-7b1e-7c44-9d10-5e2f8a6b3c01", "ffffffff-ffff-ffff-ffff-ffffffffffff"}},
      {"BIT", kAlone, {"0", "1", "00", "01", "10", "00000000", "000000001"}, false},
      {"BIGNUM", kAlone, {"0", "1", "-1", "256", "-256", "1000000000000000000000000000000000000000000"}, false},
  };
}
// clang-format on

}  // namespace

std::string Quoted(const std::string& text) { return Quote(text, '\''); }

std::string Type::Literal(const std::string& value) const { return Quoted(value) + "::" + name; }

const std::vector<Type>& AllTypes() {
  static const std::vector<Type> types = [] {
    std::vector<Type> all;
    for (const auto& group : {Numbers(), Instants(), Others()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return types;
}

}  // namespace hayfork::property
