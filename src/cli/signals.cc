#include "cli/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "cli/terminal.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {
namespace {

struct Watch {
  std::mutex mutex;
  std::function<void()> on_interrupt;
  std::optional<termios> terminal_settings;
};

/// Never destroyed, as its thread runs until the process ends.
Watch& TheWatch() {
  static auto* const watch = new Watch;
  return *watch;
}

/// Carries each signal's number from the handler, which may do next to nothing, to a thread.
std::array<int, 2> signal_pipe = {-1, -1};

void Forward(int signal) {
  const int saved = errno;
  const auto number = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(signal_pipe[1], &number, 1);
  errno = saved;
}

void Remove(const std::string& path) {
  // Another thread may still be adding files to a folder.
  constexpr int kAttempts = 3;
  std::error_code error;
  for (int i = 0; i < kAttempts && (i == 0 || error); ++i) std::filesystem::remove_all(path, error);
}

void RestoreTerminal(const termios& settings) {
  // The terminal is another job's while this one is in the background.
  if (tcgetpgrp(STDIN_FILENO) != getpgrp()) return;
  // The line editor's thread still runs. Without standard input it cannot undo this.
  const int terminal = dup(STDIN_FILENO);
  close(STDIN_FILENO);
  tcsetattr(terminal, TCSANOW, &settings);
}

void Serve() {
  pollfd readable = {.fd = signal_pipe[0], .events = POLLIN, .revents = 0};
  while (true) {
    if (poll(&readable, 1, -1) > 0) HandlePendingSignals();
  }
}

}  // namespace

void HandlePendingSignals() {
  Watch& watch = TheWatch();
  const std::scoped_lock lock(watch.mutex);
  char signal = 0;
  while (read(signal_pipe[0], &signal, 1) == 1) {
    if (signal == SIGINT && watch.on_interrupt) {
      watch.on_interrupt();
      continue;
    }
    for (const std::string& path : TemporaryFolders()) Remove(path);
    if (isatty(STDERR_FILENO) != 0) ClearProgress();
    if (watch.terminal_settings) RestoreTerminal(*watch.terminal_settings);
    // Dying of the signal tells a calling shell to stop too.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

arrow::Status WatchSignals() {
  if (pipe2(signal_pipe.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    return arrow::Status::IOError("cannot make a pipe: ", std::generic_category().message(errno));
  }
  std::thread(Serve).detach();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that the caller has chosen to ignore, as nohup does, stays ignored.
    if (std::signal(signal, Forward) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // Both then show as errors of write().
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return arrow::Status::OK();
}

void RememberTerminalSettings() {
  termios settings{};
  if (tcgetattr(STDIN_FILENO, &settings) != 0) return;
  Watch& watch = TheWatch();
  const std::scoped_lock lock(watch.mutex);
  watch.terminal_settings = settings;
}

ScopedInterruptAction::ScopedInterruptAction(std::function<void()> action) {
  const std::scoped_lock lock(TheWatch().mutex);
  TheWatch().on_interrupt = std::move(action);
}

ScopedInterruptAction::~ScopedInterruptAction() {
  const std::scoped_lock lock(TheWatch().mutex);
  TheWatch().on_interrupt = nullptr;
}

}  // namespace hayfork
