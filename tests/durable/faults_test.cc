// Whatever the disk does, nothing acknowledged is lost and no half statement shows.

#include <gmock/gmock.h>

#include "durable/stored_table.h"
#include "support/arrow_data.h"

namespace hayfork::durable {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;

struct Trial {
  std::string name;
  std::function<Step(Store)> step;
};

const std::vector<Trial>& Trials() {
  static const std::vector<Trial> trials = {
      {"small_write", [](Store) { return Upsert(3, 2, 70); }},
      // In a column table this makes the fourth portion, and so a compaction follows.
      {"large_write", [](Store) { return Upsert(25, 9, 70); }},
      {"compact", [](Store) { return Compact(); }},
      {"add_index", [](Store store) { return AddIndex(store, 0); }},
      {"replace_table", Create},
      {"drop_table",
       [](Store) {
         return Step{"DROP TABLE t", [](Contents& held) { held = {.exists = false}; }};
       }},
  };
  return trials;
}

class Faults : public ::testing::TestWithParam<std::tuple<Store, size_t>> {
 protected:
  void SetUp() override {
    const Store store = std::get<0>(GetParam());
    OpenFolder folder = Must(OpenFolder::On(start_));
    for (const Step& step :
         {Create(store), Upsert(0, 9, 1), Upsert(9, 9, 2), Upsert(18, 9, 3), Upsert(4, 1, 4)}) {
      ASSERT_TRUE(folder.Run(step).ok());
      step.effect(before_);
    }
    step_ = Trials()[std::get<1>(GetParam())].step(store);
    after_ = step_.After(before_);
  }

  /// The same process goes on once the disk is well again.
  void ExpectToGoOn(const std::shared_ptr<SimulatedDisk>& disk, OpenFolder& folder,
                    const arrow::Status& status, uint64_t seed) {
    disk->Heal();
    Contents expected = status.ok() ? after_ : before_;
    ASSERT_EQ(Must(folder.Read()), expected) << status;
    if (!expected.exists) return;
    const Step next = Upsert(100, 1, 5);
    ASSERT_EQ(folder.Run(next), arrow::Status::OK()) << "after " << status;
    next.effect(expected);
    EXPECT_EQ(Must(Recover(disk->AfterPowerLoss(seed))), expected) << status;
  }

  const std::shared_ptr<SimulatedDisk> start_ = std::make_shared<SimulatedDisk>();
  Contents before_;
  Step step_;
  Contents after_;
};

TEST_P(Faults, EachOperationFailsInTurn) {
  int failures = 0;
  for (int n = 1; !HasFailure(); ++n) {
    SCOPED_TRACE(fmt::format("operation {}", n));
    const auto disk = start_->AfterKill();
    OpenFolder folder = Must(OpenFolder::On(disk));
    disk->FailOperation(n);
    const arrow::Status status = folder.Run(step_);
    if (!disk->has_failed()) break;
    failures += status.ok() ? 0 : 1;
    EXPECT_EQ(Must(Recover(disk->AfterKill())), status.ok() ? after_ : before_) << status;
    ExpectToGoOn(disk, folder, status, n % 2 * n);
  }
  EXPECT_GE(failures, 2);
}

TEST_P(Faults, TheProcessDiesAtEachOperation) {
  for (int n = 1; !HasFailure(); ++n) {
    SCOPED_TRACE(fmt::format("operation {}", n));
    const auto disk = start_->AfterKill();
    OpenFolder folder = Must(OpenFolder::On(disk));
    disk->FailOperation(n, /*for_good=*/true);
    const Contents& otherwise = folder.Run(step_).ok() ? after_ : before_;
    for (const uint64_t seed : {0, n}) {
      EXPECT_THAT(Must(Recover(disk->AfterPowerLoss(seed))), AnyOf(after_, otherwise));
    }
    // The next process builds on what was never synced, and only then the power goes.
    const auto killed = disk->AfterKill();
    OpenFolder next = Must(OpenFolder::On(killed));
    Contents found = Must(next.Read());
    EXPECT_THAT(found, AnyOf(after_, otherwise));
    if (found.exists) {
      ASSERT_TRUE(next.Run(Upsert(100, 1, 5)).ok());
      EXPECT_EQ(Must(Recover(killed->AfterPowerLoss(0))), Upsert(100, 1, 5).After(found));
    }
    if (!disk->has_failed()) break;
  }
}

TEST_P(Faults, TheDiskFills) {
  for (int64_t room = 0; !HasFailure(); room = room * 3 / 2 + 40) {
    SCOPED_TRACE(fmt::format("{} bytes of room", room));
    const auto disk = start_->AfterKill();
    OpenFolder folder = Must(OpenFolder::On(disk));
    disk->LeaveRoom(room);
    const arrow::Status status = folder.Run(step_);
    EXPECT_THAT(status.message(), AnyOf("", HasSubstr("No space left")));
    EXPECT_EQ(Must(folder.Read()), status.ok() ? after_ : before_) << "while it is full";
    ExpectToGoOn(disk, folder, status, room);
    if (status.ok()) break;
  }
}

INSTANTIATE_TEST_SUITE_P(, Faults,
                         ::testing::Combine(EachStore::Stores(),
                                            ::testing::Range<size_t>(0, Trials().size())),
                         [](const auto& info) {
                           return fmt::format("{}_{}", StoreName(std::get<0>(info.param)),
                                              Trials()[std::get<1>(info.param)].name);
                         });

TEST(Folder, IsMadeWholeOrNotAtAll) {
  for (int n = 1;; ++n) {
    const auto disk = std::make_shared<SimulatedDisk>();
    disk->FailOperation(n, /*for_good=*/true);
    const bool opened = OpenFolder::On(disk).ok();
    EXPECT_FALSE(Must(Recover(disk->AfterPowerLoss(n))).exists);
    if (opened) break;
  }
}

}  // namespace
}  // namespace hayfork::durable
