#include "core/predicate/column_view.h"

#include <fmt/format.h>

#include "support/arrow_data.h"

namespace hayfork {
namespace {

/// The key of each row, checked against the other ways of reading it.
std::vector<std::optional<Key>> KeysOf(const arrow::Array& array) {
  const ColumnView view(*array.data());
  std::vector<uint64_t> words(array.length());
  if (view.is_word()) view.Words(0, array.length(), words.data());
  std::vector<std::optional<Key>> keys(array.length());
  for (int64_t row = 0; row < array.length(); ++row) {
    if (view.IsNull(row)) continue;
    KeyBuffer buffer;
    keys[row] = view.KeyAt(row, buffer);
    EXPECT_EQ(view.Hash(row), HashKey(*keys[row]));
    EXPECT_TRUE(!view.is_word() || WordKey(words[row]) == keys[row]);
  }
  return keys;
}

using Case = std::pair<std::shared_ptr<arrow::DataType>, std::string>;

std::vector<Case> AscendingValues() {
  using arrow::TimeUnit;
  std::vector<Case> cases = {
      {arrow::boolean(), "false, true"},
      {arrow::int8(), "-128, -1, 0, 127"},
      {arrow::int16(), "-32768, -1, 0, 256"},
      {arrow::int64(), "-9223372036854775808, -1, 0, 9223372036854775807"},
      {arrow::uint8(), "0, 127, 255"},
      {arrow::uint16(), "0, 256, 65535"},
      {arrow::uint32(), "0, 256, 4294967295"},
      {arrow::uint64(), "0, 9223372036854775807, 18446744073709551615"},
      {arrow::date64(), "-86400000, 0, 86400000"},
      {arrow::time32(TimeUnit::MILLI), "0, 255, 256"},
      {arrow::time64(TimeUnit::NANO), "0, 255, 256"},
      {arrow::decimal128(38, 0), R"("-99999999999999999999", "-1", "0", "18446744073709551616")"},
      {arrow::day_time_interval(), "[-1, 0], [0, -1], [1, 0], [0, 86400001]"},
      {arrow::month_day_nano_interval(), "[0, 0, -1], [0, 29, 0], [1, 0, 0], [0, 31, 0]"},
      {arrow::fixed_size_binary(2), R"("ab", "ba", "ü")"}};
  for (const auto& type : {arrow::int32(), arrow::date32(), arrow::timestamp(TimeUnit::MICRO),
                           arrow::duration(TimeUnit::SECOND), arrow::month_interval()}) {
    cases.emplace_back(type, "-2147483648, -1, 0, 255, 256");
  }
  for (const auto& type : {arrow::float16(), arrow::float32(), arrow::float64()}) {
    cases.emplace_back(type, "-Inf, -2.5, -0.5, 0, 0.5, Inf, NaN");
  }
  for (const auto& type : {arrow::decimal32(9, 2), arrow::decimal64(18, 2), arrow::decimal128(9, 2),
                           arrow::decimal128(20, 2), arrow::decimal256(20, 2)}) {
    cases.emplace_back(type, R"("-7.25", "-0.01", "0.00", "3.50")");
  }
  for (const auto& type : {arrow::utf8(), arrow::large_utf8(), arrow::utf8_view(), arrow::binary(),
                           arrow::large_binary(), arrow::binary_view(),
                           arrow::dictionary(arrow::uint8(), arrow::utf8())}) {
    cases.emplace_back(type, R"("", "8 bytes.", "k", "k\u0000", "kw, longer than a view", "kü")");
  }
  return cases;
}

TEST(ColumnView, KeysKeepOrderInEveryTypeAndSlice) {
  for (const auto& [type, values] : AscendingValues()) {
    SCOPED_TRACE(type->ToString());
    const auto array = ArrayOf(type, fmt::format("[null, {}, null]", values));
    const auto keys = KeysOf(*array);
    EXPECT_FALSE(keys.front() || keys.back());
    for (size_t i = 1; i + 1 < keys.size(); ++i) EXPECT_LT(keys[i - 1], keys[i]);
    EXPECT_EQ(KeysOf(*array->Slice(2)), std::vector(keys.begin() + 2, keys.end()));
  }
}

TEST(ColumnView, EqualValuesShareAKey) {
  const auto key = [](const std::shared_ptr<arrow::DataType>& type, const std::string& value) {
    return KeysOf(*ArrayOf(type, '[' + value + ']'))[0];
  };
  EXPECT_EQ(key(arrow::float32(), "-0.0"), key(arrow::float64(), "0.0"));
  EXPECT_EQ(key(arrow::float32(), "NaN"), WordKey(FloatWord(-NAN)));
  EXPECT_EQ(key(arrow::int8(), "-41"), key(arrow::int64(), "-41"));
  EXPECT_EQ(key(arrow::month_interval(), "1"), key(arrow::month_day_nano_interval(), "[0, 30, 0]"));
  for (const auto& type : {arrow::decimal128(9, 2), arrow::decimal128(20, 2)}) {
    EXPECT_EQ(key(type, R"("-7.25")"), CountKey(-725, *KeyTypeOf(*type)));
  }
}

TEST(ColumnView, ReadsThroughADictionary) {
  const auto array = Must(
      arrow::DictionaryArray::FromArrays(ArrayOf(arrow::int8(), "[2, 1, null, 0]"),
                                         ArrayOf(arrow::int32(), "[0, 9, null, -4]")->Slice(1)));
  EXPECT_EQ(KeysOf(*array), KeysOf(*ArrayOf(arrow::int32(), "[-4, null, null, 9]")));
}

TEST(Key, RefusesWhatATypeCannotHold) {
  EXPECT_FALSE(CountKey(-1, *KeyTypeOf(*arrow::uint64())));
  EXPECT_FALSE(CountKey(Int128{1} << 63, *KeyTypeOf(*arrow::int64())));
  EXPECT_FALSE(KeyTypeOf(*arrow::list(arrow::int32())));
}

}  // namespace
}  // namespace hayfork
