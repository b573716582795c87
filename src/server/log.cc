#include "server/log.h"

#include <chrono>
#include <cstdio>

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include "core/base/display.h"
#include "format/json_text.h"
#include "format/time_text.h"
#include "server/log_text.h"

namespace hayfork {
namespace {

constexpr size_t kMostPendingBytes = 1 << 20;
constexpr size_t kMostValueBytes = 2000;

/// Returns the text cut to a limit, and as valid UTF-8 whatever a client sent.
std::string ForLog(std::string text) {
  if (text.size() > kMostValueBytes) {
    size_t end = kMostValueBytes;
    while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
    text.replace(end, std::string::npos, "...");
  }
  if (!arrow::util::ValidateUTF8(text)) {
    std::ranges::replace_if(text, [](char c) { return (c & 0x80) != 0; }, '?');
  }
  return text;
}

}  // namespace

Log::Log(bool shows_values)
    : shows_values_(shows_values), writer_(std::bind_front(&Log::WriteLines, this)) {
  arrow::util::InitializeUTF8();
}

std::string Log::Describe(const arrow::Status& error) const {
  return shows_values_ ? error.message() : MessageWithoutValues(error, names_);
}

std::string Log::Line(std::string_view level, std::string_view event, Fields fields) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::string line = R"({"time":")";
  AppendTimestamp({std::chrono::floor<std::chrono::milliseconds>(now).count(), 1000},
                  /*offset_seconds=*/0, Notation::kPortable, line);
  line += fmt::format(R"(Z","level":"{}","event":"{}")", level, event);
  for (const auto& [name, value] : fields) {
    line += fmt::format(R"(,"{}":)", name);
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      std::string quoted;
      AppendJsonString(ForLog(redact_ ? redact_(*text) : std::string(*text)), quoted);
      line += JsonForDisplay(quoted);
    } else if (const auto* count = std::get_if<int64_t>(&value)) {
      line += std::to_string(*count);
    } else {
      line += fmt::format("{:.3f}", std::get<double>(value));
    }
  }
  return line + "}\n";
}

void Log::Add(std::string_view level, std::string_view event, Fields fields) {
  const std::string line = Line(level, event, fields);
  const std::scoped_lock lock(mutex_);
  if (pending_.size() > kMostPendingBytes) {
    ++dropped_;
    return;
  }
  pending_ += line;
  changed_.notify_one();
}

void Log::WriteLines(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return !pending_.empty(); })) return;
    std::string lines = std::exchange(pending_, {});
    const int64_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    if (dropped > 0) lines += Line("warning", "log_lines_dropped", {{"lines", dropped}});
    std::fwrite(lines.data(), 1, lines.size(), stderr);
  }
}

}  // namespace hayfork
