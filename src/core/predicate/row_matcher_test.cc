#include "core/predicate/row_matcher.h"

#include <algorithm>
#include <random>

#include "support/arrow_data.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A null column is one whose values are not at hand.
std::vector<int32_t> Matched(const Predicate& predicate, const arrow::ArrayVector& columns,
                             std::vector<int32_t> rows) {
  std::vector<std::optional<ColumnView>> views(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]) views[i].emplace(*columns[i]->data());
  }
  RowMatcher(predicate).Keep(
      [&](const FieldRef& field) { return views[field.column] ? &*views[field.column] : nullptr; },
      &rows);
  return rows;
}

Predicate DrawMatch(std::mt19937_64& random, const std::vector<Key>& keys, int depth) {
  const auto key = [&] { return keys[random() % keys.size()]; };
  if (depth == 0) {
    // Lists on both sides of the length from which keys are hashed.
    std::vector<Key> list(1 + random() % 9);
    std::ranges::generate(list, key);
    const Predicate leaves[] = {
        Predicate::Compare({}, static_cast<Comparison>(random() % 6), key()),
        Predicate::In({}, list),
        Predicate::IsNull({}),
        Predicate::StartsWith({}, key()),
        Predicate::Contains({}, key(), random() % 2 == 0),
        Predicate::Unknown()};
    return leaves[random() % std::size(leaves)];
  }
  if (random() % 3 == 0) return Predicate::Not(DrawMatch(random, keys, depth - 1));
  std::vector<Predicate> children(random() % 4);
  for (Predicate& child : children) child = DrawMatch(random, keys, depth - 1);
  return random() % 2 == 0 ? Predicate::And(children) : Predicate::Or(children);
}

TEST(RowMatcher, KeepsJustTheRowsThatThePredicateAdmits) {
  const auto column = ArrayOf(
      arrow::utf8(), R"(["cut", "", "a", null, "ab", "AB", "b", "İz", "iz", "cab", null, "é"])");
  const auto texts = std::static_pointer_cast<arrow::StringArray>(column->Slice(1));
  const std::vector<Key> keys = {"", "a", "ab", "B", "b", "iz", "cab", "absent", "é", "zz"};
  std::mt19937_64 random(1);
  for (int round = 0; round < 3000; ++round) {
    const Predicate predicate = DrawMatch(random, keys, round % 4);
    std::vector<int32_t> offered;
    std::vector<int32_t> expected;
    for (int32_t row = 0; row < texts->length(); ++row) {
      if (random() % 4 == 0) continue;
      offered.push_back(row);
      const auto key = texts->IsNull(row) ? std::nullopt : std::optional(texts->GetString(row));
      if (Admits(predicate, key)) expected.push_back(row);
    }
    ASSERT_EQ(Matched(predicate, {texts}, offered), expected) << "round " << round;
  }
}

TEST(RowMatcher, FindsANeedleWithinARowAndNeverAcrossTwo) {
  std::mt19937_64 random(1);
  const auto draw = [&](size_t most, uint64_t rarity) {
    std::string text(random() % most, 'a');
    for (char& each : text) each = random() % rarity == 0 ? 'b' : 'a';
    return text;
  };
  for (int round = 0; round < 400; ++round) {
    const uint64_t rarity = round % 2 == 0 ? 2 : 40;
    const std::string needle = draw(24, 4) + "a";
    arrow::StringBuilder builder;
    std::vector<int32_t> offered;
    std::vector<int32_t> expected;
    for (int32_t row = 0; row < 60; ++row) {
      const std::string text = draw(70, rarity);
      const bool is_null = random() % 8 == 0;
      Must(is_null ? builder.AppendNull() : builder.Append(text));
      if (random() % 5 == 0) continue;
      offered.push_back(row);
      if (!is_null && text.find(needle) != std::string::npos) expected.push_back(row);
    }
    ASSERT_EQ(Matched(Predicate::Contains({}, needle, false), {Must(builder.Finish())}, offered),
              expected);
  }
}

TEST(RowMatcher, TakesAColumnThatIsNotAtHandToMatch) {
  const arrow::ArrayVector columns = {ArrayOf(arrow::utf8(), R"(["a", "b", null])"), nullptr};
  const Predicate seen = Predicate::In({0}, {"a"});
  const Predicate unseen = Predicate::In({1}, {"a"});
  const Predicate both = Predicate::And({seen, unseen});
  const Predicate either = Predicate::Or({seen, unseen});
  EXPECT_THAT(Matched(both, columns, {0, 1, 2}), ElementsAre(0));
  EXPECT_THAT(Matched(either, columns, {0, 1, 2}), ElementsAre(0, 1, 2));
  EXPECT_THAT(Matched(Predicate::Not(both), columns, {0, 1, 2}), ElementsAre(0, 1, 2));
  EXPECT_THAT(Matched(Predicate::Not(either), columns, {0, 1, 2}), ElementsAre(1));
}

TEST(RowMatcher, NamesEachTestedColumnOnce) {
  const Predicate three = Predicate::IsNull({3});
  EXPECT_THAT(
      RowMatcher(Predicate::Or({three, Predicate::And({Predicate::IsNull({1}), three})})).columns(),
      ElementsAre(1, 3));
  EXPECT_THAT(RowMatcher(Predicate::Or({three, Predicate::Unknown()})).columns(), IsEmpty());
  EXPECT_THAT(Matched(Predicate::True(), {}, {4, 7}), ElementsAre(4, 7));
  EXPECT_THAT(Matched(Predicate::False(), {}, {4, 7}), IsEmpty());
}

}  // namespace
}  // namespace hayfork
