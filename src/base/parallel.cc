#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

namespace hayfork {

int CoreCount() {
  static const int count = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return count;
}

arrow::Status ParallelFor(int64_t count, int threads,
                          const std::function<arrow::Status(int64_t)>& task) {
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  int64_t first_failed = count;
  arrow::Status error;
  const auto work = [&] {
    for (int64_t i = next++; i < count; i = next++) {
      arrow::Status status;
      try {
        status = task(i);
      } catch (const std::bad_alloc&) {
        status = arrow::Status::OutOfMemory("out of memory");
      }
      if (status.ok()) continue;
      next = count;
      const std::scoped_lock lock(mutex);
      if (i < first_failed) {
        first_failed = i;
        error = std::move(status);
      }
    }
  };
  std::vector<std::jthread> others;
  for (int64_t i = 1; i < std::min<int64_t>(threads, count); ++i) {
    try {
      others.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // The threads that did start do all of the work.
    }
  }
  work();
  others.clear();
  return error;
}

}  // namespace hayfork
