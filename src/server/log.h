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

/// One line of JSON an event, on standard error. A thread of its own writes, so that a reader who
/// falls behind costs lines, which are counted, and never holds up a request.
class Log {
 public:
  using Field = std::pair<std::string_view, std::variant<std::string_view, int64_t, double>>;
  using Fields = std::initializer_list<Field>;
  using Redactor = std::function<std::string(std::string_view)>;

  /// With `shows_values`, errors are logged whole.
  explicit Log(bool shows_values);
  /// Writes what is left.
  ~Log();

  /// Every text value goes through this. Call it before other threads log.
  void SetRedactor(Redactor redact) { redact_ = std::move(redact); }

  /// What may be logged of an error that could hold a client's value or a table's.
  std::string Describe(const arrow::Status& error) const;
  /// Likewise, of an error in binding a view. That can quote only the view's own SQL.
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
