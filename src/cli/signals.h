// Handles Ctrl-C and the other signals that end a program. By default such a signal removes the
// temporary folders and ends the program at once.

#pragma once

#include <functional>

#include <arrow/status.h>

namespace hayfork {

/// Starts handling signals. Call this once, at the start of main.
arrow::Status WatchSignals();

/// Handles the signals that have already arrived, so that none of them interrupts the next job.
void HandlePendingSignals();

/// Saves the settings of the terminal on standard input. A signal that ends the program restores
/// them.
void RememberTerminalSettings();

/// Makes Ctrl-C call `action`, on an ordinary thread, for as long as this object lives.
class ScopedInterruptAction {
 public:
  explicit ScopedInterruptAction(std::function<void()> action);
  ~ScopedInterruptAction();
  ScopedInterruptAction(const ScopedInterruptAction&) = delete;
  ScopedInterruptAction& operator=(const ScopedInterruptAction&) = delete;
};

}  // namespace hayfork
