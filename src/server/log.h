#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include <arrow/status.h>

namespace hayfork {

/// Logs each event as a line of JSON on standard error. A thread of its own does the writing, so a
/// slow reader never holds up a request. Lines are then dropped, and counted.
class Log {
 public:
  using Field = std::pair<std::string_view, std::variant<std::string_view, int64_t, double>>;
  using Fields = std::initializer_list<Field>;
  using Redactor = std::function<std::string(std::string_view)>;

  /// With `shows_values`, errors and warnings are logged whole.
  explicit Log(bool shows_values);

  /// Sets the function that takes secrets out of every text value, and the names that Describe may
  /// keep. Call it before other threads log.
  void SetUp(Redactor redact, std::vector<std::string> names) {
    redact_ = std::move(redact);
    names_ = std::move(names);
  }

  /// Returns what may be logged of an error or a warning, which could hold a value.
  std::string Describe(const arrow::Status& error) const;

  void Info(std::string_view event, Fields fields = {}) { Add("info", event, fields); }
  void Warn(std::string_view event, Fields fields = {}) { Add("warning", event, fields); }
  void Error(std::string_view event, Fields fields = {}) { Add("error", event, fields); }

 private:
  std::string Line(std::string_view level, std::string_view event, Fields fields) const;
  void Add(std::string_view level, std::string_view event, Fields fields);
  void WriteLines(const std::stop_token& stop);

  const bool shows_values_;
  Redactor redact_;
  std::vector<std::string> names_;
  std::mutex mutex_;  // guards the next two
  std::string pending_;
  int64_t dropped_ = 0;
  std::condition_variable_any changed_;
  /// Destroying it waits until the pending lines are written.
  std::jthread writer_;
};

}  // namespace hayfork
