#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include "core/storage/replacement.h"

namespace hayfork {

/// The stream that results go to. A regular file is written under a temporary name and renamed by
/// Commit, so a failure leaves the old file as it was. Devices and pipes are written directly.
class Output final : public arrow::io::OutputStream {
 public:
  /// Opens `path`, or standard output if the path is empty or "-".
  static arrow::Result<std::shared_ptr<Output>> Open(const std::string& path);
  ~Output() override;

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t bytes) override;
  arrow::Status Flush() override;
  arrow::Result<int64_t> Tell() const override { return position_; }
  /// Only flushes, so that a format's writer cannot commit half a result.
  arrow::Status Close() override { return Flush(); }
  bool closed() const override { return false; }

  arrow::Status Commit();
  /// Drops whatever is written from now on.
  void Abandon() { abandoned_ = true; }

  bool is_terminal() const;
  bool is_new_file() const { return replacement_.has_value(); }
  /// Whether a write failed because the reader of a pipe has gone, which is not an error to report.
  bool reader_left() const { return reader_left_; }

 private:
  explicit Output(std::string name) : name_(std::move(name)) {}
  arrow::Status OpenPath(const std::string& path);
  arrow::Status Failed() const;

  /// What error messages call the output.
  std::string name_;
  int descriptor_ = -1;
  std::optional<Replacement> replacement_;
  std::string buffer_;
  int64_t position_ = 0;
  bool reader_left_ = false;
  bool abandoned_ = false;
};

}  // namespace hayfork
