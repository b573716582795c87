#include "core/base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

#include "core/base/error.h"

namespace hayfork {
namespace {

/// Past this many workers, jobs share those that there are.
constexpr int kMaxWorkers = 256;
/// Waking a thread takes about as long, so a shorter wait is better spent awake.
constexpr std::chrono::microseconds kSpinTime{50};

/// One call of ParallelFor. It lives on the caller's stack.
class Job {
 public:
  Job(int64_t count, const std::function<arrow::Status(int64_t)>& task)
      : count_(count), task_(task), first_failed_(count) {}

  /// Runs tasks until none is left to start.
  void Work() {
    for (int64_t i = next_++; i < count_; i = next_++) {
      arrow::Status status;
      try {
        status = task_(i);
      } catch (const std::bad_alloc&) {
        status = OutOfMemory();
      } catch (const std::exception& error) {
        status = arrow::Status::UnknownError(error.what());
      }
      if (status.ok()) continue;
      next_ = count_;
      const std::scoped_lock lock(error_mutex_);
      if (i < first_failed_) {
        first_failed_ = i;
        error_ = std::move(status);
      }
    }
  }

  const arrow::Status& error() const { return error_; }

  /// How many more workers may join, and how many are inside. They change under the pool's lock.
  int seats = 0;
  std::atomic<int> helpers = 0;

 private:
  const int64_t count_;
  const std::function<arrow::Status(int64_t)>& task_;
  std::atomic<int64_t> next_ = 0;
  std::mutex error_mutex_;
  int64_t first_failed_;
  arrow::Status error_;
};

/// Threads that help with jobs. A job's caller can finish it alone, and waits only for workers that
/// are running its tasks, so jobs may nest. Workers are started as seats outnumber them, because
/// tasks may be waiting on storage rather than using a core.
class WorkerPool {
 public:
  /// Never destroyed, so that idle workers can sleep through the process's exit.
  static WorkerPool& Get() {
    static std::atomic<WorkerPool*> current = [] {
      // A child has none of the workers, and one of them may have held the lock.
      pthread_atfork(nullptr, nullptr, [] { current = new WorkerPool(current); });
      return new WorkerPool(nullptr);
    }();
    return *current;
  }

  void Run(Job& job, int seats) {
    Offer(job, seats);
    job.Work();
    Withdraw(job);
  }

 private:
  explicit WorkerPool(const WorkerPool* parent) : parent_(parent) {}

  void Offer(Job& job, int seats) {
    {
      const std::scoped_lock lock(mutex_);
      open_jobs_.push_back(&job);
      job.seats = seats;
      open_seats_ += seats;
      for (; idle_ < open_seats_ && workers_ < kMaxWorkers; ++idle_, ++workers_) {
        try {
          std::thread(&WorkerPool::Serve, this).detach();
        } catch (const std::exception&) {
          break;  // The threads that there are do all of the work.
        }
      }
    }
    for (int i = 0; i < seats; ++i) seat_opened_.notify_one();
  }

  void Withdraw(Job& job) {
    std::unique_lock lock(mutex_);
    open_seats_ -= job.seats;
    std::erase(open_jobs_, &job);
    if (job.helpers == 0) return;
    lock.unlock();
    const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < give_up) {
      if (job.helpers == 0) return;
    }
    lock.lock();
    helpers_left_.wait(lock, [&] { return job.helpers == 0; });
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      seat_opened_.wait(lock, [&] { return !open_jobs_.empty(); });
      Job& job = *open_jobs_.front();
      if (--job.seats == 0) open_jobs_.erase(open_jobs_.begin());
      --open_seats_;
      --idle_;
      ++job.helpers;
      lock.unlock();
      job.Work();
      lock.lock();
      ++idle_;
      // The job may be gone as soon as this reaches zero.
      if (--job.helpers == 0) helpers_left_.notify_all();
    }
  }

  /// Keeps the pool from before a fork reachable, for leak checkers.
  [[maybe_unused]] const WorkerPool* const parent_;
  std::mutex mutex_;
  std::condition_variable seat_opened_;
  std::condition_variable helpers_left_;
  std::vector<Job*> open_jobs_;
  int open_seats_ = 0;
  int workers_ = 0;
  int idle_ = 0;
};

}  // namespace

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
  Job job(count, task);
  const auto seats = static_cast<int>(std::min<int64_t>({threads, count, kMaxWorkers}) - 1);
  if (seats > 0) {
    WorkerPool::Get().Run(job, seats);
  } else {
    job.Work();
  }
  return job.error();
}

}  // namespace hayfork
