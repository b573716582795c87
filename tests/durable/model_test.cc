// Seeded runs of writes, index changes, compaction, reopening and losses of power.

#include <cstdlib>

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "durable/stored_table.h"
#include "property/random.h"
#include "support/arrow_data.h"

namespace hayfork::durable {
namespace {

constexpr int kModelSteps = 80;

Step DrawStep(property::Random& random, Store store) {
  const int first = random.Between(0, 400);
  const int count = random.Pick({1, 1, 2, 5, 9, 30, 300});
  const int choice = random.Between(1, 100);
  if (choice <= 50) return Upsert(first, count, random.Between(0, 20));
  if (choice <= 67) return Delete(first, count);
  if (choice <= 82) return Increment(first, count);
  if (choice <= 91) return AddIndex(store, first);
  return choice <= 96 ? DropIndex(first) : Compact();
}

/// Through whichever indexes the table has.
void ExpectQueryToAgree(property::Random& random, OpenFolder& folder, const Contents& model) {
  const int64_t wanted = random.Between(0, 20);
  std::vector<std::string> ids;
  for (const auto& [id, n] : model.rows) {
    if (n == wanted) ids.push_back(std::to_string(id));
  }
  const std::string where = random.Pick({fmt::format("n = {}", wanted),
                                         fmt::format("n > {} AND n < {}", wanted - 1, wanted + 1),
                                         fmt::format("note LIKE '%te {}.'", wanted)});
  EXPECT_EQ(Must(folder.Ask("SELECT id FROM t WHERE " + where + " ORDER BY id")).rows, ids)
      << where;
}

void RunModel(uint64_t seed, Store store) {
  property::Random random(seed);
  auto disk = std::make_shared<SimulatedDisk>();
  std::optional<OpenFolder> folder = Must(OpenFolder::On(disk));
  Step create = Create(store);
  if (store == Store::kColumn && random.Percent(40)) {
    create.sql.insert(create.sql.size() - 1, ", ORDER_BY = 'n'");
  }
  ASSERT_EQ(folder->Run(create), arrow::Status::OK());
  Contents model;
  for (int i = 0; i < kModelSteps && !::testing::Test::HasFailure(); ++i) {
    const Step step = DrawStep(random, store);
    SCOPED_TRACE(fmt::format("seed {}, step {}: {:.100}", seed, i, step.sql));
    // Without waiting, so that compaction runs beside what follows.
    ASSERT_EQ(folder->Ask(step.sql).status(), arrow::Status::OK());
    step.effect(model);
    if (random.Percent(12)) {
      if (random.Percent(60)) disk = disk->AfterPowerLoss(random.Between(0, 3));
      folder.reset();
      folder = Must(OpenFolder::On(disk));
      EXPECT_EQ(folder->Check(), arrow::Status::OK());
    }
    EXPECT_EQ(Must(folder->Read()), model);
    if (random.Percent(40)) ExpectQueryToAgree(random, *folder, model);
  }
}

using Model = EachStore;

TEST_P(Model, AgreesWithAMap) {
  const char* first = std::getenv("HAYFORK_SEED");
  const char* count = std::getenv("HAYFORK_SCENARIOS");
  const uint64_t begin = first != nullptr ? std::stoull(first) : 1;
  const uint64_t end = begin + (count != nullptr ? std::stoull(count) : 8);
  for (uint64_t seed = begin; seed < end && !HasFailure(); ++seed) RunModel(seed, GetParam());
}

TEST_P(Model, RelaxedWritesAreLostWholeAndNewestFirst) {
  const auto disk = std::make_shared<SimulatedDisk>();
  std::optional<OpenFolder> folder = Must(OpenFolder::On(disk));
  ASSERT_TRUE(folder->Run(Create(GetParam())).ok());
  ASSERT_TRUE(folder->Ask("SET synchronous = false").ok());
  const int64_t syncs = disk->file_syncs();
  std::vector<Contents> history(1);
  for (int i = 0; i < 3; ++i) {
    ASSERT_TRUE(folder->Run(Upsert(i, 2, i)).ok());
    history.push_back(Upsert(i, 2, i).After(history.back()));
  }
  EXPECT_EQ(disk->file_syncs(), syncs);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(history, ::testing::Contains(Must(Recover(disk->AfterPowerLoss(seed)))));
  }
  EXPECT_EQ(Must(Recover(disk->AfterKill())), history.back());
  folder.reset();
  EXPECT_EQ(Must(Recover(disk->AfterPowerLoss(0))), history.back());
}

INSTANTIATE_TEST_SUITE_P(, Model, EachStore::Stores(), EachStore::Name);

}  // namespace
}  // namespace hayfork::durable
