// Runs work without the GIL, and copes with signals, forks and the interpreter's exit meanwhile.

#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <tuple>
#include <vector>

#include "errors.h"

namespace hayfork::python {

/// Starts watching for forks and for exit. Call this once, when the module is imported.
void WatchProcess(uint64_t main_thread);

/// Returns a number that rises in the child of each fork.
int ForkCount();

/// Whether this is the thread on which Python runs signal handlers.
bool HandlesSignals();

/// Releases the GIL for as long as this object lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Runs `work` without the GIL and returns its result. `work` must not touch Python.
template <typename Work>
auto Unlocked(Work&& work) {
  const WithoutGil unlocked;
  return work();
}

/// Works like Unlocked, but lets signal handlers run meanwhile. When one raises, as Ctrl-C's does,
/// this calls `cancel` until the work has ended, and throws that exception.
///
/// Python runs handlers only on its main thread, so on that thread the work moves to another.
template <typename Work, typename Cancel>
auto Interruptibly(Work&& work, Cancel&& cancel) {
  constexpr std::chrono::milliseconds kPoll{20};
  if (!HandlesSignals()) return Unlocked(work);
  auto outcome = std::async(std::launch::async, [&] { return work(); });
  const auto ended = [&] { return outcome.wait_for(kPoll) == std::future_status::ready; };
  while (!Unlocked(ended)) {
    if (PyErr_CheckSignals() == 0) continue;
    Unlocked([&] {
      do {
        cancel();
      } while (!ended());
      std::ignore = outcome.get();
    });
    nb::raise_python_error();
  }
  return outcome.get();
}

/// Owns an object that has threads and locks, which a forked child does not inherit. In a child the
/// object cannot be used, and is never destroyed.
template <typename T>
class ProcessBound {
 public:
  explicit ProcessBound(std::shared_ptr<T> value) : value_(std::move(value)) {}
  ProcessBound(const ProcessBound&) = delete;
  ProcessBound& operator=(const ProcessBound&) = delete;
  ~ProcessBound() { Reset(); }

  /// Returns the object, or null after Reset.
  std::shared_ptr<T> Get() const {
    if (value_ && forks_ != ForkCount()) {
      Raise("InterfaceError",
            "this was opened before the process forked, and cannot be used in the child; call "
            "hayfork.connect() there, or start processes by \"spawn\"");
    }
    return value_;
  }

  bool usable() const { return value_ && forks_ == ForkCount(); }

  void Reset() {
    std::shared_ptr<T> value = std::move(value_);
    if (!value) return;
    if (forks_ != ForkCount()) return Abandon(std::move(value));
    // The destructor may wait for threads that need the GIL to release Python's buffers.
    Unlocked([&] { value.reset(); });
  }

 private:
  static void Abandon(std::shared_ptr<T> value) {
    static auto* const kept = new std::vector<std::shared_ptr<T>>;
    kept->push_back(std::move(value));
  }

  std::shared_ptr<T> value_;
  int forks_ = ForkCount();
};

}  // namespace hayfork::python
