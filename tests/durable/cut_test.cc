// A log that was cut short is an error, and a read-only opener sees only what lasts.

#include <future>

#include <gmock/gmock.h>

#include "durable/stored_table.h"
#include "engine/folder_jobs.h"
#include "support/arrow_data.h"

namespace hayfork::durable {
namespace {

constexpr char kCutLog[] = "/db/tables/1/log";

class Cuts : public EachStore {
 protected:
  void SetUp() override {
    folder_ = Must(OpenFolder::On(disk_));
    for (const Step& step : {Create(GetParam()), Upsert(0, 1, 1), Upsert(1, 1, 2), Delete(0, 1)}) {
      ASSERT_TRUE(folder_->Run(step).ok());
      step.effect(model_);
    }
  }

  /// Expects an error that names the log, for each size of it below `size`.
  void ExpectEachCutToFail(const SimulatedDisk& whole, int64_t size) {
    const auto disk = whole.AfterKill();
    while (size-- > 0 && !HasFailure()) {
      ASSERT_TRUE(Must(disk->Open(kCutLog, Disk::Mode::kUpdate))->Truncate(size).ok());
      const OpenFolder folder = Must(OpenFolder::On(disk, /*read_only=*/size % 2 == 0));
      EXPECT_THAT(folder.Check().message(), ::testing::HasSubstr(kCutLog)) << size << " bytes";
    }
  }

  const std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<OpenFolder> folder_;
  Contents model_;
};

TEST_P(Cuts, AClosedLogThatIsCutAtAnyByteIsAnError) {
  folder_.reset();
  ExpectEachCutToFail(*disk_, std::ssize(disk_->Files().at(kCutLog)));
  EXPECT_EQ(Must(Recover(disk_)), model_);
}

TEST_P(Cuts, SoIsTheLogOfAWriterThatWasKilled) {
  const auto killed = disk_->AfterKill();
  const std::string log = killed->Files().at(kCutLog);
  ExpectEachCutToFail(*killed, static_cast<int64_t>(log.find_last_not_of('\0')) + 1);
  EXPECT_EQ(Must(Recover(killed)), model_);
}

TEST_P(Cuts, ACommitTakesOneSync) {
  const int64_t syncs = disk_->file_syncs();
  ASSERT_TRUE(folder_->Run(Upsert(1, 1, 3)).ok());
  EXPECT_EQ(disk_->file_syncs() - syncs, 1);
}

TEST_P(Cuts, WhatAReaderSeesOutlastsALossOfPower) {
  ASSERT_TRUE(folder_->Ask("SET synchronous = false").ok());
  ASSERT_TRUE(folder_->Run(Upsert(1, 1, 3)).ok());
  const Contents seen = Must(Must(OpenFolder::On(disk_, /*read_only=*/true)).Read());
  EXPECT_EQ(seen, Upsert(1, 1, 3).After(model_));
  EXPECT_EQ(Must(Recover(disk_->AfterPowerLoss(0))), seen);
}

TEST_P(Cuts, AReaderSeesAllTablesAsOfOneMoment) {
  const auto create = "CREATE TABLE {} (n BIGINT PRIMARY KEY) WITH (STORE = {})";
  for (const char* name : {"a", "z"}) {
    ASSERT_TRUE(folder_->Ask(fmt::format(fmt::runtime(create), name, StoreName(GetParam()))).ok());
  }
  // The reader opens `a` first, and so would find `z` ahead of it.
  auto writer = std::async(std::launch::async, [&] {
    for (int n = 0; n < 300; ++n) {
      for (const char* name : {"a", "z"}) {
        Must(folder_->Ask(fmt::format("INSERT INTO {} VALUES ({})", name, n)));
      }
    }
  });
  while (writer.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    const OpenFolder reader = Must(OpenFolder::On(disk_, /*read_only=*/true));
    const auto checks = Must(CheckDatabase(reader.database(), {}));
    EXPECT_THAT(checks.front().rows - checks.back().rows, ::testing::AnyOf(0, 1));
  }
}

INSTANTIATE_TEST_SUITE_P(, Cuts, EachStore::Stores(), EachStore::Name);

}  // namespace
}  // namespace hayfork::durable
