#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace hayfork {

/// Runs each job at once, on a new thread if none is idle. It needs no limit of its own, since each
/// job waits in an AdmissionQueue or is refused there.
class Workers {
 public:
  ~Workers() { Join(); }

  /// Returns false if the system cannot start another thread.
  bool Run(std::function<void()> job);

  /// Waits for every job.
  void Join();

 private:
  void Work();

  std::mutex mutex_;  // guards the rest
  std::condition_variable posted_;
  std::condition_variable ended_;
  std::deque<std::function<void()>> jobs_;
  size_t threads_ = 0;
  size_t idle_ = 0;
  bool joining_ = false;
};

}  // namespace hayfork
