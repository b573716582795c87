#include <cstdlib>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "property/scenario.h"

namespace hayfork::property {
namespace {

uint64_t FromEnvironment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

void ExpectFairQueries(Coverage& coverage) {
  EXPECT_LT(coverage.unanswerable, coverage.queries / 5);
  EXPECT_GT(coverage.with_rows, coverage.queries / 3);
  EXPECT_GT(coverage.pruned, coverage.queries / 5);
  EXPECT_GT(coverage.in_lookup_lane, coverage.queries / 40);
  for (const char* kind : {"hash", "bloom_filter", "bloom_ngram_filter", "min_max", "sorted"}) {
    EXPECT_GT(coverage.pruned_by_kind[kind], coverage.queries / 200) << kind;
  }
}

/// Nothing if the scenarios were too few to be a fair sample.
std::optional<Coverage> RunScenarios(arrow::Status (*run)(uint64_t, Coverage&),
                                     uint64_t usual_count) {
  const uint64_t first = FromEnvironment("HAYFORK_SEED", 1);
  const uint64_t count = FromEnvironment("HAYFORK_SCENARIOS", usual_count);
  EXPECT_GT(count, 0);
  Coverage coverage;
  for (uint64_t seed = first; seed - first < count; ++seed) {
    const arrow::Status status = run(seed, coverage);
    EXPECT_TRUE(status.ok()) << "replay with HAYFORK_SEED=" << seed << " HAYFORK_SCENARIOS=1\n"
                             << status.message();
  }
  return count >= usual_count ? std::optional(coverage) : std::nullopt;
}

TEST(Property, MemoryTablesAgreeWithDuckDB) {
  std::optional<Coverage> coverage = RunScenarios(RunMemoryScenario, 60);
  if (!coverage) return;
  ExpectFairQueries(*coverage);
  EXPECT_GT(coverage->writes, coverage->queries / 10);
  EXPECT_GT(coverage->refused_writes, coverage->writes / 20);
  EXPECT_GT(coverage->registered_tables, 0);
}

TEST(Property, ColumnTablesAgreeWithDuckDB) {
  std::optional<Coverage> coverage = RunScenarios(RunColumnScenario, 30);
  if (!coverage) return;
  ExpectFairQueries(*coverage);
  EXPECT_GT(coverage->writes, coverage->queries / 10);
}

TEST(Property, RowTablesAgreeWithDuckDB) {
  std::optional<Coverage> coverage = RunScenarios(RunRowScenario, 30);
  if (!coverage) return;
  EXPECT_GT(coverage->with_rows, coverage->queries / 3);
  EXPECT_GT(coverage->pruned, coverage->queries / 8);
  EXPECT_GT(coverage->in_lookup_lane, coverage->queries / 100);
  EXPECT_GT(coverage->pruned_by_kind["bloom_filter"], coverage->queries / 200);
  EXPECT_GT(coverage->writes, coverage->queries / 10);
}

TEST(Property, FilesAgreeWithDuckDB) {
  std::optional<Coverage> coverage = RunScenarios(RunFilesScenario, 25);
  if (!coverage) return;
  ExpectFairQueries(*coverage);
  EXPECT_GT(coverage->partly_indexed, coverage->queries / 10);
  for (const char* writer : {"Arrow", "DuckDB"}) {
    EXPECT_GT(coverage->files_by_writer[writer], coverage->queries / 100) << writer;
  }
}

}  // namespace
}  // namespace hayfork::property
