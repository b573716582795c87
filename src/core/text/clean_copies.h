#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// Writes temporary copies of text files, in a form that DuckDB's readers accept. They last as long
/// as this object.
class CleanCopies {
 public:
  /// Appends the next block of the copy's text, or returns false at the end.
  using NextBlock = std::function<arrow::Result<bool>(std::string&)>;

  /// The copies go into a new folder in `above`, or in TMPDIR if that is null.
  explicit CleanCopies(std::shared_ptr<const std::string> above) : above_(std::move(above)) {}

  /// Writes a copy and returns its path, which keeps the original's `column=value` folders.
  arrow::Result<std::string> Add(const std::string& original, const NextBlock& next);

  /// Returns the path of each copy with that of its original, from the first written to the last.
  const std::vector<std::pair<std::string, std::string>>& paths() const { return paths_; }
  bool empty() const { return paths_.empty(); }

 private:
  std::shared_ptr<const std::string> above_;
  /// This is null until the first copy is made.
  std::shared_ptr<const std::string> folder_;
  std::vector<std::pair<std::string, std::string>> paths_;
};

}  // namespace hayfork
