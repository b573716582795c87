// Handles Ctrl-C and the other signals that end a program. By default such a signal removes the
// temporary paths and ends the program at once.

#pragma once

#include <functional>
#include <string>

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

/// Owns a file or folder, and removes it on destruction or when a signal ends the program.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::string path);
  ~TemporaryPath();
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace hayfork
