#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <set>
#include <thread>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

/// Succeeds only if `threads` tasks run at the same time. Returns the ids of their threads.
std::set<pid_t> Observe(int threads) {
  std::latch all_here(threads);
  std::vector<pid_t> ids(threads);
  Must(ParallelFor(threads, threads, [&](int64_t i) {
    ids[i] = gettid();
    all_here.arrive_and_wait();
    return arrow::Status::OK();
  }));
  return {ids.begin(), ids.end()};
}

TEST(ParallelForTest, RunsEachTaskOnceWhenCallsNestAndOverlap) {
  std::vector<int> runs(3 * 8 * 8);
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&, caller] {
      for (int round = 0; round < 50; ++round) {
        Must(ParallelFor(8, 3, [&](int64_t outer) {
          return ParallelFor(8, 2, [&](int64_t inner) {
            ++runs[caller * 64 + outer * 8 + inner];
            return arrow::Status::OK();
          });
        }));
      }
    });
  }
  callers.clear();
  EXPECT_THAT(runs, testing::Each(50));
}

TEST(ParallelForTest, KeepsItsWorkers) {
  std::set<pid_t> seen;
  for (int round = 0; round < 200; ++round) seen.merge(Observe(4));
  EXPECT_GE(seen.size(), 4);
  EXPECT_LT(seen.size(), 300);
}

TEST(ParallelForTest, ReturnsTheLowestErrorAndWhatTasksThrow) {
  const auto fail_from_ten = [](int64_t i) {
    return i < 10 ? arrow::Status::OK() : Invalid("{}", i);
  };
  EXPECT_EQ(ErrorOf(ParallelFor(1000, 4, fail_from_ten)), "10");
  const auto exhaust = [](int64_t) -> arrow::Status { throw std::bad_alloc(); };
  EXPECT_TRUE(ParallelFor(4, 2, exhaust).IsOutOfMemory());
}

TEST(ParallelForTest, WorksInAForkedChild) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer allows no thread after a fork";
#endif
  Observe(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(Observe(3).size() == 3 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace hayfork
