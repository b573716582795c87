#pragma once

#include <cstdint>
#include <functional>

#include <arrow/status.h>

namespace hayfork {

/// The cores that this process may run on.
int CoreCount();

/// Runs `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them.
/// No task starts after one has failed; the error returned is that of the lowest number.
/// The other threads are kept between calls. Asking for one costs the caller a few microseconds,
/// and it arrives some tens later, if work is left by then. Calls may nest, and work after a fork.
arrow::Status ParallelFor(int64_t count, int threads,
                          const std::function<arrow::Status(int64_t)>& task);

/// How many threads a job over `rows` rows is worth.
inline int ThreadsFor(int64_t rows) { return rows < 32768 ? 1 : CoreCount(); }

}  // namespace hayfork
