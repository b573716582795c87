#include "server/admission_queue.h"

#include "core/base/error.h"
#include "server/outcome.h"

namespace hayfork {

void AdmissionQueue::Leave::operator()(AdmissionQueue* queue) const {
  const std::scoped_lock lock(queue->mutex_);
  if (queue->waiters_.empty()) {
    --queue->inside_;
    return;
  }
  queue->waiters_.front()->admitted = true;
  queue->waiters_.front()->called.notify_one();
  queue->waiters_.pop_front();
}

arrow::Result<AdmissionQueue::Slot> AdmissionQueue::Enter(const std::function<bool()>& give_up) {
  constexpr std::chrono::milliseconds kLookAround(20);
  std::unique_lock lock(mutex_);
  if (inside_ < most_inside_) {
    ++inside_;
    return Slot(this);
  }
  if (std::ssize(waiters_) >= most_waiting_) {
    return Refusal(Outcome::kUnavailable,
                   fmt::format("the server is busy, and its queue of {} statements is full; try "
                               "again, or raise --max-queued",
                               most_waiting_));
  }
  Waiter waiter;
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  while (!waiter.admitted) {
    if (give_up()) {
      waiters_.erase(place);
      return Cancelled();
    }
    waiter.called.wait_for(lock, kLookAround);
  }
  return Slot(this);
}

int64_t AdmissionQueue::inside() const {
  const std::scoped_lock lock(mutex_);
  return inside_;
}

int64_t AdmissionQueue::waiting() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(waiters_);
}

}  // namespace hayfork
