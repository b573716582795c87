#pragma once

#include <cstdint>
#include <functional>

#include <arrow/status.h>

namespace hayfork {

/// Returns how many cores this process may run on.
int CoreCount();

/// Runs `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them. No task
/// starts after one has failed, and the error returned is that of the lowest-numbered task. The
/// other threads come from a pool. Waking one costs the caller a few microseconds, and it joins in
/// some tens of microseconds later if work is left. Calls may nest, and work after a fork.
arrow::Status ParallelFor(int64_t count, int threads,
                          const std::function<arrow::Status(int64_t)>& task);

/// Returns how many threads are worth using for a job over `rows` rows.
inline int ThreadsFor(int64_t rows) { return rows < 32768 ? 1 : CoreCount(); }

}  // namespace hayfork
