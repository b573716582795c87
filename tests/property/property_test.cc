#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

#include "property/scenario.h"

namespace hayfork::property {
namespace {

constexpr uint64_t kDefaultScenarios = 60;

uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

void ExpectFairCoverage(Coverage& coverage) {
  EXPECT_LT(coverage.unanswerable, coverage.queries / 5);
  EXPECT_GT(coverage.with_rows, coverage.queries / 3);
  EXPECT_GT(coverage.pruned, coverage.queries / 5);
  EXPECT_GT(coverage.in_lookup_lane, coverage.queries / 40);
  for (const char* kind : {"hash", "bloom_filter", "bloom_ngram_filter", "min_max"}) {
    EXPECT_GT(coverage.pruned_by_kind[kind], coverage.queries / 200) << kind;
  }
  EXPECT_GT(coverage.writes, coverage.queries / 10);
  EXPECT_GT(coverage.refused_writes, coverage.writes / 20);
  EXPECT_GT(coverage.registered_tables, 0);
}

TEST(Property, HayforkAgreesWithDuckDB) {
  const uint64_t first = FromEnvironment("HAYFORK_SEED", 1);
  const uint64_t count = FromEnvironment("HAYFORK_SCENARIOS", kDefaultScenarios);
  ASSERT_GT(count, 0);
  Coverage coverage;
  for (uint64_t seed = first; seed - first < count; ++seed) {
    const arrow::Status status = RunScenario(seed, coverage);
    EXPECT_TRUE(status.ok()) << "replay with HAYFORK_SEED=" << seed << " HAYFORK_SCENARIOS=1\n"
                             << status.message();
  }
  // A few scenarios are too small a sample.
  if (count >= kDefaultScenarios) ExpectFairCoverage(coverage);
}

}  // namespace
}  // namespace hayfork::property
