#include "hayfork/hash_index.h"

#include <map>
#include <random>

#include "core/base/hash.h"
#include "core/index/hash/kernels.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::shared_ptr<arrow::Array> Numbers(const std::vector<int64_t>& values) {
  arrow::Int64Builder builder;
  Must(builder.AppendValues(values));
  return Must(builder.Finish());
}

std::shared_ptr<arrow::RecordBatch> Keys(const std::shared_ptr<arrow::Array>& keys) {
  return BatchOf({{"k", keys}});
}

arrow::Result<HashIndex> IndexOf(const std::shared_ptr<arrow::Array>& keys,
                                 const HashIndexOptions& options = {.unique = true,
                                                                    .min_rows = 0}) {
  return HashIndex::Build(*Keys(keys)->schema(), {{Keys(keys)}}, {"k"}, options);
}

std::vector<uint32_t> RowsFound(const HashIndex& index, const arrow::ArrayVector& keys) {
  KeyMatches matches;
  Must(index.FindBatch(keys, &matches));
  std::vector<uint32_t> rows(matches.rows.size());
  std::ranges::transform(matches.rows, rows.begin(), &RowLocation::row);
  return rows;
}

using Model = std::map<int64_t, std::vector<RowLocation>>;

void ExpectAgrees(const HashIndex& index, const Model& model, int64_t key_range) {
  std::vector<int64_t> probes(key_range + 10);
  std::iota(probes.begin(), probes.end(), -5);
  KeyMatches expected;
  for (int64_t i = 0; i < std::ssize(probes); ++i) {
    const auto found = model.find(probes[i]);
    const auto rows = found == model.end() ? std::vector<RowLocation>() : found->second;
    expected.keys.insert(expected.keys.end(), rows.size(), i);
    expected.rows.insert(expected.rows.end(), rows.begin(), rows.end());
    ASSERT_EQ(Must(index.Find(probes[i])), rows.empty() ? std::nullopt : std::optional(rows[0]));
  }
  KeyMatches matches;
  Must(index.FindBatch({Numbers(probes)}, &matches));
  ASSERT_TRUE(matches.keys == expected.keys && matches.rows == expected.rows);
}

/// Appends and erases at random, and then checks every version that it passed through.
void RunModel(const HashIndexOptions& options, int64_t key_range, int steps) {
  std::mt19937_64 random(key_range);
  std::vector<std::pair<HashIndex, Model>> versions;
  HashIndex index = Must(IndexOf(Numbers({}), options));
  Model model;
  for (uint32_t batch = 1; std::cmp_less_equal(batch, steps); ++batch) {
    std::vector<int64_t> keys;
    for (uint64_t n = random() % 200; n > 0; --n) {
      const auto key = static_cast<int64_t>(random() % 4 == 0 ? 7 : random() % key_range);
      if (options.unique && !model[key].empty()) continue;
      model[key].push_back({0, batch, static_cast<uint32_t>(keys.size())});
      keys.push_back(key);
    }
    index = Must(index.Append(Keys(Numbers(keys))));
    if (std::vector<RowLocation>& hot = model[7]; batch > 5 && !hot.empty()) {
      index = Must(index.Erase({hot.data(), 1}));
      hot.erase(hot.begin());
    }
    if (batch % (steps / 3) == 1) versions.emplace_back(index, model);
  }
  versions.emplace_back(index, model);
  for (const auto& [version, rows] : versions) ExpectAgrees(version, rows, key_range);
}

TEST(HashIndex, EveryVariantAgreesWithAMap) {
  for (const Kernels& kernels : SupportedKernels()) {
    SCOPED_TRACE(kernels.name);
    const ScopedKernels scoped(kernels);
    RunModel({.unique = true, .min_rows = 0}, 20000, 90);
    RunModel({.unique = false, .bloom_filter = true, .min_rows = 0}, 5000, 60);
  }
}

TEST(HashIndex, AgreesUnderAConstantHash) {
  const ScopedConstantHash constant;
  RunModel({.unique = true, .min_rows = 0}, 300, 9);
  RunModel({.unique = false, .bloom_filter = true, .min_rows = 0}, 200, 9);
}

TEST(HashIndex, AgreesWhileCrossingTheRowThreshold) {
  RunModel({.unique = false, .min_rows = 400}, 100, 9);
  EXPECT_EQ(Must(IndexOf(Numbers({1, 2}), {})).memory_bytes(), 0);
  EXPECT_GT(Must(IndexOf(Numbers({1, 2}), {.min_rows = 2})).memory_bytes(), 0);
}

TEST(HashIndex, ALargeBuildTakesUnderSevenBytesAKey) {
  std::vector<int64_t> keys(300000);
  std::ranges::generate(keys, std::mt19937_64(1));
  const HashIndex index = Must(IndexOf(Numbers(keys)));
  EXPECT_LT(index.memory_bytes(), 7 * std::ssize(keys));
  std::vector<uint32_t> all(keys.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(RowsFound(index, {Numbers(keys)}) == all);
}

TEST(HashIndex, ABatchOfIntegersCrossesBatchesOfAnySize) {
  const auto check = [](int64_t count) {
    std::mt19937_64 random(1);
    std::vector<arrow::RecordBatchVector> partitions(2);
    Model model;
    for (int64_t key = 0; key < count;) {
      const auto partition = static_cast<uint32_t>(random() % 2);
      const auto batch = static_cast<uint32_t>(partitions[partition].size());
      std::vector<int64_t> keys(random() % (count / 6));
      for (uint32_t row = 0; row < keys.size(); ++row, ++key) {
        keys[row] = 2 * key;
        model[2 * key] = {{partition, batch, row}};
      }
      partitions[partition].push_back(Keys(Numbers(keys)));
    }
    const auto schema = Keys(Numbers({}))->schema();
    ExpectAgrees(Must(HashIndex::Build(*schema, partitions, {"k"}, {.min_rows = 0})), model,
                 2 * count);
  };
  check(30000);
  const ScopedConstantHash constant;
  check(600);
}

TEST(HashIndex, TwoFuturesOfOneVersionStayApart) {
  const HashIndex base = Must(IndexOf(Numbers({1})));
  const HashIndex left = Must(base.Append(Keys(Numbers({2, 3}))));
  const HashIndex right = Must(base.Append(Keys(Numbers({3, 4})), 1));
  EXPECT_EQ(Must(left.Find(3)), (RowLocation{0, 1, 1}));
  EXPECT_EQ(Must(right.Find(3)), (RowLocation{1, 0, 0}));
  EXPECT_FALSE(Must(left.Find(4)) || Must(right.Find(2)) || Must(base.Find(3)));
  EXPECT_TRUE(right.batch(*Must(right.Find(4)))->Equals(*Keys(Numbers({3, 4}))));
}

TEST(HashIndex, TextIsNoKeyOfANumber) {
  EXPECT_THAT(ErrorOf(Must(IndexOf(Numbers({1}))).Find("1")), HasSubstr("does not convert"));
}

TEST(HashIndex, KeysMayRepeatByDefault) {
  EXPECT_EQ(Must(Must(IndexOf(Numbers({1, 1}), {})).FindAll({1})).size(), 2U);
}

TEST(HashIndex, FindsEveryScalarTypeInASlice) {
  const std::pair<std::shared_ptr<arrow::DataType>, const char*> cases[] = {
      {arrow::boolean(), "[true, true, null, false]"},
      {arrow::int8(), "[0, -128, null, 127]"},
      {arrow::uint64(), "[0, 18446744073709551615, null, 1]"},
      {arrow::float32(), "[0, NaN, null, 1.5]"},
      {arrow::decimal32(5, 2), R"(["0.00", "-1.50", null, "1.50"])"},
      {arrow::decimal128(30, 2), R"(["0.00", "-1.50", null, "1.50"])"},
      {arrow::decimal256(60, 2), R"(["0.00", "-1.50", null, "1.50"])"},
      {arrow::date64(), "[0, 86400000, null, 0]"},
      {arrow::time32(arrow::TimeUnit::SECOND), "[0, 1, null, 2]"},
      {arrow::timestamp(arrow::TimeUnit::NANO, "UTC"), "[0, 1, null, 2]"},
      {arrow::duration(arrow::TimeUnit::NANO), "[0, 1, null, 2]"},
      {arrow::month_day_nano_interval(), "[[0, 0, 0], [1, 0, 0], null, [0, 29, 0]]"},
      {arrow::large_utf8(), R"(["x", "", null, "12345678"])"},
      {arrow::utf8_view(), R"(["x", "a string that is not inline", null, "b"])"},
      {arrow::fixed_size_binary(2), R"(["xx", "ab", null, "ba"])"},
      {arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["x", "a", null, "b"])"}};
  for (const auto& [type, json] : cases) {
    SCOPED_TRACE(type->ToString());
    const auto keys = ArrayOf(type, json)->Slice(1);
    for (const int64_t min_rows : {0, 100}) {
      const HashIndex index = Must(IndexOf(keys, {.min_rows = min_rows}));
      EXPECT_THAT(RowsFound(index, {keys}), ElementsAre(0, 2));
      EXPECT_THAT(Must(index.FindAll({Must(keys->GetScalar(2))})),
                  ElementsAre(RowLocation{0, 0, 2}));
    }
  }
}

TEST(HashIndex, ChunksMayDifferInEncoding) {
  const auto plain = Keys(ArrayOf(arrow::utf8(), R"(["cat"])"));
  const auto coded = Keys(ArrayOf(arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["yak"])"));
  const HashIndex index =
      Must(HashIndex::Build(*plain->schema(), {{plain}, {coded}}, {"k"}, {.min_rows = 0}));
  EXPECT_EQ(Must(index.Find("yak")), (RowLocation{1, 0, 0}));
  EXPECT_EQ(Must(index.Find("dog")), std::nullopt);
  EXPECT_THAT(ErrorOf(index.Find(1)), HasSubstr("does not convert"));
}

TEST(HashIndex, KeysAreEqualAsInSql) {
  const HashIndex floats = Must(IndexOf(ArrayOf(arrow::float64(), "[-0.0, NaN]")));
  EXPECT_THAT(RowsFound(floats, {ArrayOf(arrow::float32(), "[NaN, 0.0]")}), ElementsAre(1, 0));
  const HashIndex narrow = Must(IndexOf(ArrayOf(arrow::int8(), "[1, -1]")));
  EXPECT_THAT(RowsFound(narrow, {Numbers({257, -1})}), ElementsAre(1));
  EXPECT_EQ(Must(narrow.Find(UINT64_MAX)), std::nullopt);
  EXPECT_THAT(Must(narrow.FindAll({nullptr})), IsEmpty());
}

TEST(HashIndex, KeyPartsDoNotRunTogether) {
  const auto batch = BatchOf({{"a", ArrayOf(arrow::utf8(), R"(["ab", "a", "a", "a"])")},
                              {"b", ArrayOf(arrow::utf8(), R"(["c", "bc", null, null])")}});
  const HashIndex index = Must(HashIndex::Build(*Must(arrow::Table::FromRecordBatches({batch})),
                                                {"a", "b"}, {.unique = true, .min_rows = 0}));
  EXPECT_THAT(Must(index.FindAll({"a", "bc"})), ElementsAre(RowLocation{0, 0, 1}));
  EXPECT_THAT(RowsFound(index, batch->columns()), ElementsAre(0, 1));
}

TEST(HashIndex, BadInputIsNamed) {
  EXPECT_EQ(
      ErrorOf(IndexOf(Numbers({4, 5, 4}))),
      "the key k = 4 at partition 0, batch 0, row 2 is already at partition 0, batch 0, row 0");
  const HashIndex index = Must(IndexOf(Numbers({4})));
  EXPECT_THAT(ErrorOf(index.Append(Keys(Numbers({6, 4})))),
              HasSubstr("k = 4 at partition 0, batch 1"));
  EXPECT_THAT(ErrorOf(index.Append(Keys(Numbers({6, 6})))), HasSubstr("k = 6"));
  EXPECT_THAT(ErrorOf(index.Append(Keys(Numbers({6})), 2)), HasSubstr("no partition 2"));
  EXPECT_THAT(ErrorOf(index.Append(Keys(ArrayOf(arrow::utf8(), "[]")))), HasSubstr("is string"));
  EXPECT_THAT(ErrorOf(index.FindAll({"4"})), HasSubstr("does not convert"));
  EXPECT_THAT(ErrorOf(index.Erase({{RowLocation{0, 0, 1}}})), HasSubstr("has no row 1"));
  EXPECT_THAT(ErrorOf(IndexOf(ArrayOf(arrow::list(arrow::int8()), "[]"))),
              HasSubstr("single values"));
}

}  // namespace
}  // namespace hayfork
