#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <arrow/result.h>

namespace hayfork {

/// Writes temporary copies of text files, in a form that DuckDB's readers accept.
class CleanCopies {
 public:
  /// Appends the next block of the copy's text, or returns false at the end.
  using NextBlock = std::function<arrow::Result<bool>(std::string&)>;

  /// The copies go into a new folder in `above`, or in TMPDIR if that is null.
  explicit CleanCopies(std::shared_ptr<const std::string> above) : above_(std::move(above)) {}

  /// Writes a copy and returns its path, which keeps the original's `column=value` folders.
  arrow::Result<std::string> Add(const std::string& original, const NextBlock& next);

 private:
  std::shared_ptr<const std::string> above_;
  /// This is null until the first copy is made.
  std::shared_ptr<const std::string> folder_;
  int64_t count_ = 0;
};

}  // namespace hayfork
