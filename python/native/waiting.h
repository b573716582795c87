// Working without the GIL, and what must go on meanwhile: signals, forks and the interpreter's
// exit.

#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <tuple>
#include <vector>

#include "errors.h"

namespace hayfork::python {

/// Call once, at import.
void WatchProcess(uint64_t main_thread);

/// Rises in the child of each fork.
int ForkCount();

/// Whether this is the thread on which Python runs signal handlers.
bool HandlesSignals();

/// Lets go of the GIL for its own lifetime.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Returns what `work` does, which must not touch Python.
template <typename Work>
auto Unlocked(Work&& work) {
  const WithoutGil unlocked;
  return work();
}

/// As Unlocked, and signal handlers run meanwhile. When one raises, as Ctrl-C's does, this calls
/// `cancel` until the work has ended, and throws that exception.
///
/// Python runs handlers only on its main thread, so there the work moves to another.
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

/// Owns something whose threads and locks a forked child does not have. In a child it cannot be
/// used, and is never destroyed.
template <typename T>
class ProcessBound {
 public:
  explicit ProcessBound(std::shared_ptr<T> value) : value_(std::move(value)) {}
  ProcessBound(const ProcessBound&) = delete;
  ProcessBound& operator=(const ProcessBound&) = delete;
  ~ProcessBound() { Reset(); }

  /// A share in it, or null after Reset.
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
    // Its end may wait for threads that need the GIL to let go of Python's buffers.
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
