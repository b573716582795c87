#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include <arrow/result.h>

namespace hayfork {

/// Lets a few threads through at once, and a few more wait, in the order they came.
class AdmissionQueue {
 public:
  struct Leave {
    void operator()(AdmissionQueue* gate) const;
  };
  /// The next may enter once this is gone.
  using Pass = std::unique_ptr<AdmissionQueue, Leave>;

  AdmissionQueue(int64_t most_inside, int64_t most_waiting)
      : most_inside_(most_inside), most_waiting_(most_waiting) {}

  /// Fails at once if the queue is full, and soon after `give_up` turns true.
  arrow::Result<Pass> Enter(const std::function<bool()>& give_up);

  int64_t inside() const;
  int64_t waiting() const;

 private:
  struct Waiter {
    std::condition_variable called;
    bool admitted = false;
  };

  const int64_t most_inside_;
  const int64_t most_waiting_;
  mutable std::mutex mutex_;  // guards the rest
  int64_t inside_ = 0;
  std::list<Waiter*> queue_;
};

}  // namespace hayfork
