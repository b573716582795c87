#include "server/admission_queue.h"

#include "core/base/error.h"
#include "server/outcome.h"

namespace hayfork {

void AdmissionQueue::Leave::operator()(AdmissionQueue* gate) const {
  const std::scoped_lock lock(gate->mutex_);
  if (gate->queue_.empty()) {
    --gate->inside_;
    return;
  }
  gate->queue_.front()->admitted = true;
  gate->queue_.front()->called.notify_one();
  gate->queue_.pop_front();
}

arrow::Result<AdmissionQueue::Pass> AdmissionQueue::Enter(const std::function<bool()>& give_up) {
  constexpr std::chrono::milliseconds kLookAround(20);
  std::unique_lock lock(mutex_);
  if (inside_ < most_inside_) {
    ++inside_;
    return Pass(this);
  }
  if (std::ssize(queue_) >= most_waiting_) {
    return Refusal(Outcome::kUnavailable,
                   fmt::format("the server is busy, and its queue of {} statements is full; try "
                               "again, or raise --max-queued",
                               most_waiting_));
  }
  Waiter waiter;
  const auto place = queue_.insert(queue_.end(), &waiter);
  while (!waiter.admitted) {
    if (give_up()) {
      queue_.erase(place);
      return Cancelled();
    }
    waiter.called.wait_for(lock, kLookAround);
  }
  return Pass(this);
}

int64_t AdmissionQueue::inside() const {
  const std::scoped_lock lock(mutex_);
  return inside_;
}

int64_t AdmissionQueue::waiting() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(queue_);
}

}  // namespace hayfork
