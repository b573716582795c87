#include "core/index/bloom/distinct_words.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

TEST(DistinctWords, KeepsEachWordOnceAcrossGrowthAndReuse) {
  DistinctWords words;
  for (uint64_t count : {0, 1, 5000, 3}) {
    words.Clear();
    std::vector<uint64_t> expected;
    for (uint64_t i = 0; i < count; ++i) {
      words.Add(expected.emplace_back(i << 40));
      words.Add(expected[i / 2]);
    }
    EXPECT_TRUE(std::ranges::equal(words.Words(), expected)) << count;
  }
}

}  // namespace
}  // namespace hayfork
