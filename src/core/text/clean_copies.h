#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <arrow/result.h>

namespace hayfork {

/// Temporary copies of text files, in a form that DuckDB's readers take.
class CleanCopies {
 public:
  /// Appends the copy's next piece, or returns false.
  using Pieces = std::function<arrow::Result<bool>(std::string&)>;

  /// They go into a new folder in `above`, or in TMPDIR if that is null.
  explicit CleanCopies(std::shared_ptr<const std::string> above) : above_(std::move(above)) {}

  /// Returns the copy's path, which has the `column=value` folders of the original's.
  arrow::Result<std::string> Add(const std::string& original, const Pieces& next);

 private:
  std::shared_ptr<const std::string> above_;
  /// Null until there is a copy.
  std::shared_ptr<const std::string> folder_;
  int64_t count_ = 0;
};

}  // namespace hayfork
