#include "core/index/pack/merge_policy.h"

#include <gtest/gtest.h>

namespace hayfork::packs {
namespace {

using PackGroups = std::vector<std::vector<size_t>>;
using Candidates = std::vector<MergeCandidate>;

TEST(MergePolicy, MergesUpToTheLastPackThatIsAtMostTwiceTheSmallerOnes) {
  EXPECT_EQ(GroupPacksToMerge({}), PackGroups());
  EXPECT_EQ(GroupPacksToMerge(Candidates{{9}, {1}, {3}}), (PackGroups{{1}, {2}, {0}}));
  EXPECT_EQ(GroupPacksToMerge(Candidates{{8}, {1}, {3}, {25}}), (PackGroups{{1, 2, 0}, {3}}));
}

TEST(MergePolicy, MergesADraftOfAnySize) {
  EXPECT_EQ(GroupPacksToMerge(Candidates{{1}, {100, true}}), (PackGroups{{0, 1}}));
}

TEST(MergePolicy, LimitsAGroupsSizeAndMembers) {
  EXPECT_EQ(GroupPacksToMerge(Candidates(5, {4}), 8), (PackGroups{{0, 1}, {2, 3}, {4}}));
  EXPECT_EQ(GroupPacksToMerge(Candidates(200, {1})).front().size(), kMostMergeInputs);
}

}  // namespace
}  // namespace hayfork::packs
