#include <random>

#include <fmt/format.h>

#include "core/index/bloom/bloom_kind.h"
#include "core/index/min_max/min_max_kind.h"
#include "core/index/ngram/ngram_kind.h"
#include "support/indexed_column.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Values = std::vector<std::optional<Key>>;

Predicate Equals(Key key) { return Predicate::In({}, {std::move(key)}); }

template <typename Builder>
std::shared_ptr<arrow::Array> Sliced(const Values& values) {
  Builder builder;
  Must(builder.Append("cut off"));
  for (const auto& value : values) Must(value ? builder.Append(*value) : builder.AppendNull());
  return Must(builder.Finish())->Slice(1);
}

class RandomText {
 public:
  explicit RandomText(uint64_t seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }

  Key Text() {
    static const Key kPieces[] = {"a", "B",  "b",    "İ",    "i",    "ſ",
                                  "S", "東", {'\0'}, "\xFF", "\xE2", Key(70, 'z')};
    Key text;
    for (size_t n = Below(8); n > 0; --n) text += kPieces[Below(std::size(kPieces))];
    return text;
  }

  /// Mostly about `value`, so that some row matches.
  Predicate Test(const Key& value) {
    const Key part = value.substr(Below(value.size() + 1), Below(12));
    switch (Below(6)) {
      case 0:
        return Predicate::In({}, {value, Text()});
      case 1:
        return Predicate::Compare({}, static_cast<Comparison>(Below(6)), value);
      case 2:
        return Predicate::StartsWith({}, value.substr(0, Below(value.size() + 1)));
      case 3:
        return Below(2) == 0 ? Predicate::IsNull({}) : Predicate::Not(Predicate::IsNull({}));
      default:
        return Predicate::Contains({}, part, Below(2) == 0);
    }
  }

 private:
  std::mt19937_64 random_;
};

/// Returns how many fragments were skipped.
size_t CheckRandomTable(const IndexKind& kind, const IndexParameters& parameters, uint64_t seed) {
  constexpr std::array kEncodings = {Sliced<arrow::StringBuilder>, Sliced<arrow::StringViewBuilder>,
                                     Sliced<arrow::LargeStringBuilder>,
                                     Sliced<arrow::StringDictionaryBuilder>};
  RandomText random(seed);
  std::vector<Values> fragments(8);
  std::vector<Key> known = {random.Text()};
  arrow::ArrayVector arrays;
  for (Values& values : fragments) {
    values.resize(random.Below(4));
    for (auto& value : values) {
      if (random.Below(4) > 0) value = known.emplace_back(random.Text());
    }
    arrays.push_back(kEncodings[seed % kEncodings.size()](values));
  }
  const IndexedColumn column(kind, arrays, parameters);
  size_t skipped = 0;
  for (int query = 0; query < 40; ++query) {
    const Key& value = known[random.Below(known.size())];
    Predicate predicate = random.Test(value);
    if (query % 2 == 0) predicate = Predicate::And({predicate, random.Test(value)});
    const std::vector<int> read = column.Read(predicate);
    for (size_t i = 0; i < fragments.size(); ++i) {
      if (fragments[i].empty() || std::ranges::count(read, i) > 0) continue;
      ++skipped;
      for (const auto& key : fragments[i]) {
        EXPECT_FALSE(Admits(predicate, key)) << "seed " << seed << ", query " << query;
      }
    }
  }
  return skipped;
}

class SkipIndexTest : public testing::TestWithParam<std::pair<const IndexKind*, IndexParameters>> {
 protected:
  const IndexKind& kind_ = *GetParam().first;
  const IndexParameters& parameters_ = GetParam().second;
};

TEST_P(SkipIndexTest, NeverSkipsAMatch) {
  size_t skipped = 0;
  for (uint64_t seed = 0; seed < 24; ++seed) skipped += CheckRandomTable(kind_, parameters_, seed);
  EXPECT_GT(skipped, 500);
}

TEST_P(SkipIndexTest, NeverSkipsAMatchUnderAConstantHash) {
  const ScopedConstantHash constant;
  for (uint64_t seed = 24; seed < 32; ++seed) CheckRandomTable(kind_, parameters_, seed);
}

TEST_P(SkipIndexTest, FollowsAppendsAndMerges) {
  const auto first = TextArray({"aardvarks"});
  const auto merged = TextArray({"buffaloes", "chipmunks"});
  IndexedColumn column(kind_, {first, TextArray({"buffaloes"})}, parameters_);
  column.Rewrite(2, {TextArray({"dormouses"})});
  EXPECT_THAT(column.Read(Equals("dormouses")), ElementsAre(2));
  column.Rewrite(1, {merged});
  EXPECT_THAT(column.Read(Equals("aardvarks")), ElementsAre(0));
  EXPECT_THAT(column.Read(Equals("chipmunks")), ElementsAre(1));
  EXPECT_THAT(column.Read(Equals("dormouses")), IsEmpty());
  EXPECT_EQ(column.index().size_bytes(),
            IndexedColumn(kind_, {first, merged}, parameters_).index().size_bytes());
}

TEST_P(SkipIndexTest, DoesNotReadUnchangedFragmentsAgain) {
  const auto array = TextArray({"aardvarks"});
  IndexedColumn column(kind_, {array}, parameters_);
  std::ranges::fill(array->data()->buffers[2]->mutable_span_as<char>(), 'z');
  column.Rewrite(1, {TextArray({"buffaloes"})});
  EXPECT_THAT(column.Read(Equals("aardvarks")), ElementsAre(0));
}

TEST_P(SkipIndexTest, PassesOverOtherFields) {
  const IndexedColumn column(kind_, {TextArray({"aardvarks"})}, parameters_);
  const Predicate other = Predicate::In({1}, {"buffaloes"});
  EXPECT_EQ(column.Reason(other), "no condition tests its column");
  EXPECT_THAT(column.Read(Predicate::And({other, Equals("aardvarks")})), ElementsAre(0));
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, SkipIndexTest,
    testing::ValuesIn(std::vector<SkipIndexTest::ParamType>{
        {&MinMaxKind(), {}},
        {&BloomKind(), {}},
        {&NgramKind(), {}},
        {&NgramKind(), {{"ngram_size", "3"}, {"case_sensitive", "true"}}},
        {&NgramKind(), {{"ngram_size", "8"}, {"false_positive_probability", "0.1"}}}}),
    [](const auto& info) { return fmt::format("{}_{}", info.param.first->name, info.index); });

}  // namespace
}  // namespace hayfork
