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

#include <arrow/status.h>

namespace hayfork {

/// Logs each event as a line of JSON on standard error. A thread of its own does the writing, so a
/// slow reader never holds up a request. Lines are then dropped, and counted.
class Log {
 public:
  using Field = std::pair<std::string_view, std::variant<std::string_view, int64_t, double>>;
  using Fields = std::initializer_list<Field>;
  using Redactor = std::function<std::string(std::string_view)>;

  /// With `shows_values`, errors are logged whole.
  explicit Log(bool shows_values);
  /// Writes the lines that are still pending.
  ~Log();

  /// Sets the function that takes secrets out of every text value. Call it before other threads
  /// log.
  void SetRedactor(Redactor redact) { redact_ = std::move(redact); }

  /// Returns what may be logged of an error that could hold a client's or a table's value.
  std::string Describe(const arrow::Status& error) const;
  /// Does the same for an error in binding a view, which can quote only the view's own SQL.
  std::string DescribeBinding(const arrow::Status& error) const;

  void Info(std::string_view event, Fields fields = {}) { Add("info", event, fields); }
  void Warn(std::string_view event, Fields fields = {}) { Add("warning", event, fields); }
  void Error(std::string_view event, Fields fields = {}) { Add("error", event, fields); }

 private:
  std::string Line(std::string_view level, std::string_view event, Fields fields) const;
  void Add(std::string_view level, std::string_view event, Fields fields);
  void WriteLines();

  const bool shows_values_;
  Redactor redact_;
  std::mutex mutex_;  // guards the next three
  std::string pending_;
  int64_t dropped_ = 0;
  bool closing_ = false;
  std::condition_variable changed_;
  std::thread writer_;
};

}  // namespace hayfork
