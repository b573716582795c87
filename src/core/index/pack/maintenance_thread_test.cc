#include <atomic>
#include <thread>

#include <fmt/format.h>

#include "support/packed_table.h"

namespace hayfork {
namespace {

TEST(PackThreads, BuildersAndReadersDoEachOtherNoHarm) {
  PackedTable table;
  table.data.Put("00", LogRows(0, 200));
  AddLogIndexes(table);
  table.options.commit_bytes = 20'000;
  for (int round = 0; round < 6; ++round) {
    // Without a grace period, packs vanish under the others.
    table.options.grace_period = std::chrono::minutes(round % 2);
    table.now_ms += 60'000;
    for (int i = 5 * round + 1; i <= 5 * round + 5; ++i) {
      table.data.Put(fmt::format("{:02}", i), LogRows(200 * i, 200));
    }
    table.data.Touch("00");
    std::atomic<int> building = 3;
    const auto build = [&] {
      EXPECT_EQ(ErrorOf(table.TryUpdate()), "no error");
      --building;
    };
    const std::jthread builders[] = {std::jthread(build), std::jthread(build), std::jthread(build)};
    for (int64_t row = 0; building > 0; row = (row + 397) % 1200) {
      const RowSet rows = table.Select(table.Open(), "trace", Predicate::In({1}, {TraceOf(row)}));
      EXPECT_EQ(rows.Intersect(RowSet({row, row + 1})).CountRows(), 1);
    }
  }
  EXPECT_THAT(table.warnings, testing::Each(testing::HasSubstr("was removed while in use")));
  ExpectLogIndexesWork(table);

  table.options.purge = true;
  EXPECT_EQ(table.Update().files_indexed, 0);
  EXPECT_EQ(table.Stored().size(), 4 + table.Open().indexes.at("trace").packs);
  EXPECT_THAT(table.Verify(), testing::IsEmpty());
}

}  // namespace
}  // namespace hayfork
