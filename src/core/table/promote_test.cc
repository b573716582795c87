#include "core/table/promote.h"

#include <arrow/extension/json.h>
#include <fmt/format.h>

#include "core/snapshot/folder/common_type.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

using arrow::TimeUnit;
using TypePtr = std::shared_ptr<arrow::DataType>;

TypePtr StructOf(const std::vector<std::pair<std::string, TypePtr>>& members) {
  arrow::FieldVector fields;
  for (const auto& [name, type] : members) fields.push_back(arrow::field(name, type));
  return arrow::struct_(fields);
}

std::string CommonName(const TypePtr& a, const TypePtr& b) {
  const CommonType common = FindCommonType({{a}, {b}});
  return common.conflict ? "none" : common.type->ToString();
}

/// Also for slices.
void ExpectPromoted(const TypePtr& type, const std::string& json, const TypePtr& wide,
                    const std::string& wide_json) {
  const auto values = ArrayOf(type, json);
  const auto expected = ArrayOf(wide, wide_json);
  for (int64_t offset = 0; offset <= values->length(); ++offset) {
    const auto widened = Must(PromoteArray(values->Slice(offset), wide));
    Must(widened->ValidateFull());
    EXPECT_TRUE(widened->Equals(expected->Slice(offset)))
        << json << " from " << offset << " became " << widened->ToString();
  }
}

TEST(CommonType, IsTheNarrowestForBoth) {
  const auto micros = arrow::timestamp(TimeUnit::MICRO);
  const std::vector<std::array<TypePtr, 3>> cases = {
      {arrow::null(), arrow::utf8(), arrow::utf8()},
      {arrow::int8(), arrow::int64(), arrow::int64()},
      {arrow::uint8(), arrow::uint32(), arrow::uint32()},
      {arrow::uint8(), arrow::int8(), arrow::int16()},
      {arrow::uint16(), arrow::int32(), arrow::int32()},
      {arrow::uint32(), arrow::int8(), arrow::int64()},
      {arrow::uint64(), arrow::int8(), arrow::decimal128(20, 0)},
      {arrow::int32(), arrow::decimal128(4, 2), arrow::decimal128(12, 2)},
      {arrow::decimal128(9, 1), arrow::decimal128(5, 4), arrow::decimal128(12, 4)},
      {arrow::float32(), arrow::float64(), arrow::float64()},
      {arrow::float32(), arrow::int32(), arrow::float64()},
      {arrow::date32(), micros, micros},
      {arrow::timestamp(TimeUnit::MILLI), micros, micros},
      {arrow::timestamp(TimeUnit::NANO, "UTC"), arrow::timestamp(TimeUnit::MICRO, "UTC"),
       arrow::timestamp(TimeUnit::NANO, "UTC")},
      {arrow::time64(TimeUnit::MICRO), arrow::time64(TimeUnit::NANO),
       arrow::time64(TimeUnit::NANO)},
      {arrow::utf8(), arrow::binary(), arrow::binary()},
      {arrow::utf8(), arrow::extension::json(), arrow::utf8()},
      {arrow::list(arrow::null()), arrow::list(arrow::int8()), arrow::list(arrow::int8())},
      {arrow::fixed_size_list(arrow::int8(), 2), arrow::fixed_size_list(arrow::int16(), 3),
       arrow::list(arrow::int16())},
      {arrow::map(arrow::int8(), arrow::float64()), arrow::map(arrow::int32(), arrow::float32()),
       arrow::map(arrow::int32(), arrow::float64())},
  };
  for (const auto& [a, b, common] : cases) {
    EXPECT_EQ(CommonName(a, b), common->ToString());
    EXPECT_EQ(CommonName(b, a), common->ToString());
  }
}

TEST(CommonType, MatchesMembersByName) {
  EXPECT_EQ(CommonName(StructOf({{"a", arrow::int8()}, {"b", arrow::utf8()}}),
                       StructOf({{"c", arrow::date32()}, {"A", arrow::int64()}})),
            "struct<a: int64, b: string, c: date32[day]>");
}

TEST(CommonType, IsNoneForARealConflict) {
  const std::vector<std::pair<TypePtr, TypePtr>> cases = {
      {arrow::int32(), arrow::utf8()},
      {arrow::boolean(), arrow::int8()},
      {arrow::date32(), arrow::int32()},
      {arrow::date32(), arrow::timestamp(TimeUnit::MICRO, "UTC")},
      {arrow::timestamp(TimeUnit::MICRO), arrow::timestamp(TimeUnit::MICRO, "UTC")},
      {arrow::time64(TimeUnit::MICRO), arrow::timestamp(TimeUnit::MICRO)},
      {arrow::decimal128(38, 0), arrow::decimal128(2, 1)},
      {arrow::list(arrow::int32()), arrow::int32()},
      {arrow::list(arrow::int32()), arrow::list(arrow::utf8())},
      {StructOf({{"a", arrow::int8()}}), StructOf({{"a", arrow::utf8()}})},
      {arrow::map(arrow::utf8(), arrow::int8()), arrow::map(arrow::int8(), arrow::int8())},
  };
  for (const auto& [a, b] : cases) {
    EXPECT_EQ(CommonName(a, b), "none");
    EXPECT_EQ(CommonName(b, a), "none");
  }
}

TEST(PromoteArray, KeepsTheEndsOfEveryPairOfIntegers) {
  const std::vector<std::tuple<TypePtr, std::string, std::string>> ends = {
      {arrow::int8(), "-128", "127"},
      {arrow::int16(), "-32768", "32767"},
      {arrow::int32(), "-2147483648", "2147483647"},
      {arrow::int64(), "-9223372036854775808", "9223372036854775807"},
      {arrow::uint8(), "0", "255"},
      {arrow::uint16(), "0", "65535"},
      {arrow::uint32(), "0", "4294967295"},
      {arrow::uint64(), "0", "18446744073709551615"}};
  for (const auto& [type, least, most] : ends) {
    const std::string json = fmt::format("[{}, null, {}]", least, most);
    const std::string decimals = fmt::format(R"(["{}", null, "{}"])", least, most);
    for (const auto& other : ends) {
      const TypePtr wide = FindCommonType({{type}, {std::get<0>(other)}}).type;
      ExpectPromoted(type, json, wide, arrow::is_decimal(wide->id()) ? decimals : json);
    }
  }
}

TEST(PromoteArray, ConvertsScalars) {
  ExpectPromoted(arrow::null(), "[null, null]", arrow::utf8(), "[null, null]");
  ExpectPromoted(arrow::int8(), "[-128, null]", arrow::decimal128(5, 2), R"(["-128.00", null])");
  ExpectPromoted(arrow::int64(), "[9007199254740994]", arrow::float64(), "[9007199254740994]");
  ExpectPromoted(arrow::decimal128(3, 2), R"(["-1.25", "0.35", "0.57"])", arrow::float64(),
                 "[-1.25, 0.35, 0.57]");
  ExpectPromoted(
      arrow::decimal128(38, 18),
      R"(["0E-18", "1234.570000000000000000", "1E-18", "10000000000000000000.000000000000000000"])",
      arrow::float64(), "[0, 1234.57, 1e-18, 1e19]");
  ExpectPromoted(arrow::date32(), "[-1, null]", arrow::timestamp(TimeUnit::MILLI),
                 "[-86400000, null]");
  ExpectPromoted(arrow::timestamp(TimeUnit::MILLI), "[-1]", arrow::timestamp(TimeUnit::NANO, "UTC"),
                 "[-1000000]");
  ExpectPromoted(arrow::large_utf8(), R"(["é", null])", arrow::binary(), R"(["é", null])");
}

TEST(PromoteArray, ConvertsMembers) {
  const TypePtr narrow = StructOf({{"b", arrow::int8()}, {"A", arrow::null()}});
  const TypePtr wide =
      StructOf({{"a", arrow::utf8()}, {"b", arrow::int64()}, {"c", arrow::list(arrow::int8())}});
  ExpectPromoted(narrow, R"([{"b": 1}, null, {"b": 3}])", wide, R"([{"b": 1}, null, {"b": 3}])");
  const std::string lists = R"([[{"b": 1}, null], [], null, [{"b": 2}]])";
  ExpectPromoted(arrow::list(narrow), lists, arrow::list(wide), lists);
  const std::string pairs = "[[1, 2], null, [3, null]]";
  ExpectPromoted(arrow::fixed_size_list(arrow::int8(), 2), pairs, arrow::list(arrow::int32()),
                 pairs);
  const std::string maps = "[[[1, 2]], null, [], [[3, null], [4, 5]]]";
  ExpectPromoted(arrow::map(arrow::int8(), arrow::int8()), maps,
                 arrow::map(arrow::int32(), arrow::float64()), maps);
  ExpectPromoted(arrow::map(arrow::int8(), arrow::int8()), "[null, []]",
                 arrow::map(arrow::int32(), arrow::float64()), "[null, []]");
}

TEST(PromoteArray, FailsRatherThanOverflow) {
  const auto year_9999 = ArrayOf(arrow::timestamp(TimeUnit::MICRO), R"(["9999-12-31"])");
  EXPECT_FALSE(PromoteArray(year_9999, arrow::timestamp(TimeUnit::NANO)).ok());
  EXPECT_FALSE(
      PromoteArray(ArrayOf(arrow::date32(), "[2932896]"), arrow::timestamp(TimeUnit::NANO)).ok());
}

TEST(PromoteArray, FailsRatherThanRound) {
  const std::vector<std::tuple<TypePtr, std::string, TypePtr>> cases = {
      {arrow::int64(), "[9007199254740993]", arrow::float64()},
      {arrow::int64(), "[9223372036854775807]", arrow::float64()},
      {arrow::uint64(), "[18446744073709551615]", arrow::float64()},
      {arrow::decimal128(20, 2), R"(["12345678901234567.89"])", arrow::float64()},
      {arrow::timestamp(TimeUnit::NANO), "[1001]", arrow::timestamp(TimeUnit::MICRO)},
      {arrow::list(arrow::int64()), "[[9007199254740993]]", arrow::list(arrow::float64())},
      // Only a footer that wrongly shows nothing but NULLs leads to these.
      {arrow::float64(), "[1.5]", arrow::utf8()},
      {arrow::float64(), "[0.123]", arrow::decimal128(5, 2)},
  };
  for (const auto& [own, json, type] : cases) {
    EXPECT_THAT(ErrorOf(PromoteArray(ArrayOf(own, json), type)), testing::HasSubstr("cannot hold"))
        << json;
  }
}

TEST(PromoteArray, CopiesNothingThatATableCanHold) {
  const auto views = ArrayOf(arrow::utf8_view(), R"(["a"])");
  EXPECT_EQ(Must(PromoteArray(views, arrow::utf8())), views);
}

}  // namespace
}  // namespace hayfork
