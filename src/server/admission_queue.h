#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include <arrow/result.h>

namespace hayfork {

/// Limits how many statements run at once. Each holds an admission slot, and a limited number more
/// wait for one in the order of their arrival.
class AdmissionQueue {
 public:
  struct Leave {
    void operator()(AdmissionQueue* queue) const;
  };
  /// An admission slot. Destroying it hands it to the first waiter.
  using Slot = std::unique_ptr<AdmissionQueue, Leave>;

  AdmissionQueue(int64_t most_inside, int64_t most_waiting)
      : most_inside_(most_inside), most_waiting_(most_waiting) {}

  /// Waits for a slot. Fails at once if the queue is full, and soon after `give_up` returns true.
  arrow::Result<Slot> Enter(const std::function<bool()>& give_up);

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
  std::list<Waiter*> waiters_;
};

}  // namespace hayfork
