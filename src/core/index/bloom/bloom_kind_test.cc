#include "core/index/bloom/bloom_kind.h"

#include "support/indexed_column.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Key Int(int64_t value) { return WordKey(SignedWord(value)); }

/// 0, 1, 2 and so on, each `repeats` times.
arrow::ArrayVector Counting(int fragments, int rows, int repeats = 1) {
  arrow::ArrayVector arrays;
  for (int f = 0; f < fragments; ++f) {
    arrow::Int32Builder builder;
    for (int i = 0; i < rows; ++i) Must(builder.Append((f * rows + i) / repeats));
    arrays.push_back(Must(builder.Finish()));
  }
  return arrays;
}

size_t ReadInVain(const IndexedColumn& column, int lookups) {
  size_t read = 0;
  for (int i = 1; i <= lookups; ++i) read += column.Read(Predicate::In({}, {Int(-i)})).size();
  return read;
}

TEST(Bloom, FindsEqualValuesWhateverTheirBits) {
  const IndexedColumn x(BloomKind(), {ArrayOf(arrow::float32(), "[-0.0, 9, null]"),
                                      ArrayOf(arrow::float32(), "[2, NaN]")});
  EXPECT_THAT(x.Read(Predicate::In({}, {WordKey(FloatWord(0.0))})), ElementsAre(0));
  EXPECT_THAT(x.Read(Predicate::In({}, {WordKey(FloatWord(-NAN))})), ElementsAre(1));
  EXPECT_THAT(x.Read(Predicate::In({}, {WordKey(FloatWord(5))})), IsEmpty());
  EXPECT_EQ(x.Reason(Predicate::Not(Predicate::In({}, {WordKey(FloatWord(2))}))),
            "it serves only = and IN");
}

TEST(Bloom, RateFollowsTheNumberOfFragments) {
  const IndexedColumn few(BloomKind(), Counting(3, 100));
  const IndexedColumn many(BloomKind(), Counting(400, 100));
  EXPECT_EQ(few.index().parameters()["false_positive_probability"], "0.001");
  EXPECT_EQ(many.index().parameters()["false_positive_probability"], "1e-05");
  EXPECT_LE(ReadInVain(many, 200), 4);
  EXPECT_THAT(many.Read(Predicate::In({}, {Int(0), Int(39999)})), ElementsAre(0, 399));
}

TEST(Bloom, HonoursAGivenRate) {
  const IndexedColumn x(BloomKind(), Counting(20, 1000), {{"false_positive_probability", "0.1"}});
  EXPECT_NEAR(ReadInVain(x, 500), 1000, 100);
}

TEST(Bloom, IsSizedByDistinctKeys) {
  EXPECT_LT(IndexedColumn(BloomKind(), Counting(1, 50000, 5000)).index().size_bytes(), 100);
}

TEST(Bloom, LeavesAListFarLongerThanAFragmentToTheScan) {
  const IndexedColumn x(BloomKind(), {Counting(1, 10)[0], Counting(1, 4000)[0]},
                        {{"false_positive_probability", "1e-9"}});
  std::vector<Key> absent;
  for (int i = 1; i <= 5000; ++i) absent.push_back(Int(-i));
  EXPECT_THAT(x.Read(Predicate::In({}, absent)), ElementsAre(0));
}

}  // namespace
}  // namespace hayfork
