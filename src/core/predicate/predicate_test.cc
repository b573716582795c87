#include "core/predicate/predicate.h"

#include <random>

#include "support/arrow_data.h"
#include "support/row_oracle.h"

namespace hayfork {
namespace {

using testing::ElementsAre;

const std::optional<Key> kValues[] = {"", "a", "ab", "b", "c", std::nullopt};

/// A predicate, and the same with some parts made unknown.
struct Blurred {
  Predicate exact;
  Predicate blurred;
};

Blurred RandomPredicate(std::mt19937_64& random, int depth) {
  const auto key = [&] { return *kValues[random() % 5]; };
  Blurred result;
  if (depth == 0) {
    const Predicate leaves[] = {
        Predicate::Compare({}, static_cast<Comparison>(random() % 6), key()),
        Predicate::In({}, {key(), key()}), Predicate::IsNull({})};
    result.exact = result.blurred = leaves[random() % 3];
  } else if (random() % 3 == 0) {
    const Blurred child = RandomPredicate(random, depth - 1);
    result = {Predicate::Not(child.exact), Predicate::Not(child.blurred)};
  } else {
    result.exact.kind = result.blurred.kind = random() % 2 == 0 ? Predicate::kAnd : Predicate::kOr;
    for (uint64_t n = random() % 4; n > 0; --n) {
      const Blurred child = RandomPredicate(random, depth - 1);
      result.exact.children.push_back(child.exact);
      result.blurred.children.push_back(child.blurred);
    }
  }
  if (random() % 8 == 0) result.blurred = Predicate::Unknown();
  return result;
}

bool IsFlat(const Predicate& wide) {
  return wide.kind != Predicate::kNot && wide.kind != Predicate::kApproximation &&
         std::ranges::all_of(wide.children, [&](const Predicate& child) {
           return child.kind != wide.kind && IsFlat(child);
         });
}

TEST(Relax, KeepsExactPredicatesExactAndLosesNoRowToUnknownParts) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1500; ++i) {
    const auto [exact, blurred] = RandomPredicate(random, i % 5);
    ASSERT_TRUE(IsFlat(Relax(blurred))) << i;
    for (const auto& value : kValues) {
      const bool matches = Evaluate(exact, value) == true;
      ASSERT_EQ(Admits(exact, value), matches) << i;
      ASSERT_TRUE(!matches || Admits(blurred, value)) << i;
    }
  }
}

TEST(Relax, NullIsNeitherTrueNorFalse) {
  EXPECT_TRUE(Relax(Predicate::Null()).is_false());
  EXPECT_TRUE(Relax(Predicate::Not(Predicate::Null())).is_false());
}

TEST(Relax, JoinsListsOnOneField) {
  const Predicate wide = Relax(Predicate::Or(
      {Predicate::In({0}, {"c", "a"}), Predicate::In({1}, {"x"}), Predicate::In({0}, {"b", "a"})}));
  ASSERT_EQ(wide.children.size(), 2);
  EXPECT_THAT(wide.children[0].condition.keys, ElementsAre("a", "b", "c"));
  EXPECT_THAT(wide.children[1].condition.keys, ElementsAre("x"));
}

TEST(Relax, PrefixAndItsNegationAreExact) {
  for (const Key prefix : {"", "a", "a\xFF", "\xFF"}) {
    const Predicate starts = Predicate::StartsWith({}, prefix);
    for (const Key value : {"", "a", "a\xFF\xFF", "b", "ba", "\xFF\xFF"}) {
      EXPECT_EQ(Admits(starts, value), value.starts_with(prefix));
      EXPECT_EQ(Admits(Predicate::Not(starts), value), !value.starts_with(prefix));
    }
  }
}

}  // namespace
}  // namespace hayfork
