#include "waiting.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace hayfork::python {
namespace {

std::atomic<int> fork_count = 0;
std::atomic<uint64_t> signal_thread = 0;

}  // namespace

void WatchProcess(uint64_t main_thread) {
  signal_thread = main_thread;
  pthread_atfork(nullptr, nullptr, [] {
    ++fork_count;
    signal_thread = PyThread_get_thread_ident();
  });
}

int ForkCount() { return fork_count.load(std::memory_order_relaxed); }

bool HandlesSignals() { return PyThread_get_thread_ident() == signal_thread; }

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Before 3.14, an exiting Python ends a daemon thread here by unwinding it, which would abort
    // the process. The thread sleeps instead, as it does in later versions.
    while (true) pause();
  }
}

}  // namespace hayfork::python
