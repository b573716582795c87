#include "core/base/cache.h"

#include <gtest/gtest.h>

namespace hayfork {
namespace {

TEST(Cache, DropsTheLeastRecentlyUsed) {
  Cache cache(25'000);
  cache.Insert("a", std::make_shared<int>(1), 10'000);
  cache.Insert("b", std::make_shared<int>(2), 10'000);
  EXPECT_EQ(*cache.Find<int>("a"), 1);
  cache.Insert("c", std::make_shared<int>(3), 10'000);
  EXPECT_EQ(cache.Find<int>("b"), nullptr);
  EXPECT_NE(cache.Find<int>("a"), nullptr);
  EXPECT_NE(cache.Find<int>("c"), nullptr);
}

TEST(Cache, StaysWithinItsBudget) {
  Cache cache(25'000);
  cache.Insert("small", std::make_shared<int>(1), 10'000);
  cache.Insert("huge", std::make_shared<int>(2), 30'000);
  EXPECT_EQ(cache.Find<int>("huge"), nullptr);
  const auto held = cache.Find<int>("small");
  cache.SetBudget(0);
  EXPECT_EQ(cache.size_bytes(), 0);
  EXPECT_EQ(*held, 1);
}

}  // namespace
}  // namespace hayfork
