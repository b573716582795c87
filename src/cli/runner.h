#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <arrow/result.h>

#include "cli/format.h"
#include "cli/output.h"
#include "hayfork/session.h"
#include "sql/dialect.h"

namespace hayfork {

/// Runs statements and writes their results, for scripts and for the shell.
class Runner {
 public:
  struct Outcome {
    /// The number of rows written. It is absent for a kind of statement that returns none.
    std::optional<int64_t> rows;
    int64_t rows_changed = 0;
    double elapsed_us = 0;
  };

  Runner(Session session, std::shared_ptr<Output> output, const Format& format, bool print_stats)
      : session_(std::move(session)),
        output_(std::move(output)),
        format_(&format),
        print_stats_(print_stats) {}

  arrow::Result<Outcome> Run(std::string_view sql);

  arrow::Status SetDialect(std::string_view name);
  Dialect dialect() const { return dialect_; }

  /// Stops the running statement, and the writing of its result. Any thread may call this.
  void Cancel();

  const Format& format() const { return *format_; }
  void set_format(const Format& format) { format_ = &format; }
  bool wrote_result() const { return wrote_result_; }

 private:
  arrow::Result<int64_t> WriteResult(QueryResult& result);

  Session session_;
  std::shared_ptr<Output> output_;
  const Format* format_;
  const bool print_stats_;
  Dialect dialect_ = Dialect::kDuckDb;
  bool wrote_result_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace hayfork
