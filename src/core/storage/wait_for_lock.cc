#include "core/storage/wait_for_lock.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

namespace hayfork {

arrow::Status RetryUntilLocked(const std::string& path, const ReadContext& context,
                               const std::function<arrow::Result<bool>()>& try_lock) {
  constexpr unsigned kLongestPauseMs = 500;
  constexpr int kAttemptsBeforeWarning = 30;
  unsigned pause_ms = 4;
  for (int attempts = 1;; ++attempts) {
    ARROW_ASSIGN_OR_RAISE(const bool locked, try_lock());
    if (locked) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(context.CheckCancelled());
    if (attempts == kAttemptsBeforeWarning) {
      context.Warn(fmt::format("waiting for another process to finish with \"{}\"", path));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(std::random_device()() % pause_ms));
    pause_ms = std::min(2 * pause_ms, kLongestPauseMs);
  }
}

arrow::Result<std::unique_ptr<DiskLock>> WaitForLock(const std::string& path, Disk::LockMode mode,
                                                     const ReadContext& context) {
  std::unique_ptr<DiskLock> lock;
  ARROW_RETURN_NOT_OK(RetryUntilLocked(path, context, [&]() -> arrow::Result<bool> {
    ARROW_ASSIGN_OR_RAISE(lock, LocalDisk()->TryLock(path, mode));
    return lock != nullptr;
  }));
  return lock;
}

}  // namespace hayfork
