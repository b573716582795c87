#include "cli/terminal.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <mutex>
#include <optional>
#include <utility>

#include <fmt/format.h>

namespace hayfork {
namespace {

using Clock = std::chrono::steady_clock;

struct ProgressLine {
  std::mutex mutex;
  /// Absent between jobs.
  std::optional<Clock::time_point> next_draw;
  bool shown = false;
} progress_line;

void WriteError(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void EraseProgressLine() {
  if (std::exchange(progress_line.shown, false)) WriteError("\r\x1b[K");
}

}  // namespace

std::string FormatDuration(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.0f} µs", microseconds);
  if (microseconds < 1e6) return fmt::format("{:.1f} ms", microseconds / 1e3);
  return fmt::format("{:.2f} s", microseconds / 1e6);
}

std::string FormatCount(int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string CountOf(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  while (size >= 1000) {
    size /= 1000;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}B", size, prefixes.front());
}

void PrintNote(std::string_view message) {
  const std::scoped_lock lock(progress_line.mutex);
  EraseProgressLine();
  WriteError(ForDisplay(message, "\n").text + "\n");
}

void PrintWarning(const std::string& message) { PrintNote("warning: " + message); }

void PrintError(const arrow::Status& status) { PrintNote("error: " + status.message()); }

void ShowProgress(const Progress& progress) {
  constexpr auto kQuietStart = std::chrono::milliseconds(200);
  constexpr auto kRedraw = std::chrono::milliseconds(100);
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal) return;

  const std::scoped_lock lock(progress_line.mutex);
  const Clock::time_point now = Clock::now();
  if (!progress_line.next_draw) progress_line.next_draw = now + kQuietStart;
  // A job that cannot tell how far it has come may not call again.
  if (now < *progress_line.next_draw && progress.total > 0) return;
  progress_line.next_draw = now + kRedraw;
  std::string line = ForDisplay(progress.task).text;
  if (progress.total > 0) {
    line += fmt::format(": {}%", 100 * progress.done / progress.total);
  } else {
    line += progress.done > 0 ? ": " + FormatCount(progress.done) : "...";
  }
  // Wrapping is switched off meanwhile, so that a long line can still be erased.
  WriteError(fmt::format("\r\x1b[?7l{}\x1b[K\x1b[?7h", line));
  progress_line.shown = true;
}

void ClearProgress() {
  const std::scoped_lock lock(progress_line.mutex);
  EraseProgressLine();
  progress_line.next_draw.reset();
}

arrow::Result<Database> OpenDatabase(DatabaseOptions options) {
  options.on_warning = PrintWarning;
  options.on_progress = ShowProgress;
  auto database = Database::Open(std::move(options));
  ClearProgress();
  return database;
}

}  // namespace hayfork
