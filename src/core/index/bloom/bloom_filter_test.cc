#include "core/index/bloom/bloom_filter.h"

#include "support/arrow_data.h"

namespace hayfork {
namespace {

TEST(BloomFilter, AchievesTheRateAskedForAtEverySize) {
  constexpr int kFilters = 40;
  constexpr int kProbes = 5000;
  uint64_t next = 0;
  for (double rate : {0.9, 0.1, 0.01, 0.001}) {
    for (size_t count : {1, 4, 13, 2000}) {
      int passed = 0;
      for (int f = 0; f < kFilters; ++f) {
        std::vector<uint64_t> hashes(count);
        for (uint64_t& hash : hashes) hash = HashWord(next++);
        const BloomFilter filter(hashes, BloomShape::ForRate(count, rate));
        ASSERT_TRUE(std::ranges::all_of(hashes, [&](uint64_t h) { return filter.MayContain(h); }));
        for (int i = 0; i < kProbes; ++i) passed += filter.MayContain(HashWord(next++)) ? 1 : 0;
      }
      const double expected = rate * kFilters * kProbes;
      EXPECT_LT(passed, expected + 4 * std::sqrt(expected)) << count << " hashes at " << rate;
    }
  }
}

TEST(BloomFilter, IsNoLargerThanTheTextbookSize) {
  EXPECT_NEAR(BloomShape::ForRate(10000, 0.01).bits, 96000, 200);
  EXPECT_NEAR(BloomShape::ForRate(10000, 0.0001).bits, 191800, 200);
  EXPECT_LT(BloomShape::ForRate(10000, 1e-300).bits, 900000);
}

TEST(BloomFilter, OfNothingHoldsNothing) {
  const uint64_t hashes[] = {0, 7};
  EXPECT_FALSE(BloomFilter({}, BloomShape::ForRate(0, 0.5)).MayContainAny(hashes));
}

}  // namespace
}  // namespace hayfork
