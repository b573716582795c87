// Scans JSON as it arrives in blocks. DuckDB judges the syntax later, so nothing here fails.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/json_shape.h"

namespace hayfork {

class JsonScanner {
 public:
  /// `root` is the shape of the top-level values, and must outlive the scanner. With
  /// `broken_lines`, an object at the start of a line begins a new record even if the last one was
  /// cut short.
  JsonScanner(JsonShape& root, bool broken_lines) : root_(root), broken_lines_(broken_lines) {}

  /// Scans the next block. Without `copy`, it records the values in the shapes. With `copy`, it
  /// appends the text there, changed as the shapes ask. An empty block marks the end.
  void Feed(std::string_view text, std::string* copy = nullptr);

  /// Returns the size of the longest record: an element of the outer array, or else a top-level
  /// value.
  int64_t longest_record_bytes() const { return longest_record_bytes_; }

 private:
  enum Token : uint8_t { kNone, kKey, kString, kWord };

  /// An array or object that has not been closed.
  struct Open {
    JsonShape* shape;
    bool is_object;
    /// The shape of the last key's value, or null if a key comes next.
    JsonShape* member = nullptr;
  };

  /// These return the position of the first byte that they have not consumed.
  size_t TakeString(std::string_view text, size_t at);
  size_t TakeWord(std::string_view text, size_t at);
  void TakeMark(char mark, int64_t offset);

  void StartValue();
  void EndKey();
  void EndWord();
  void NoteString();
  void Write(std::string_view text) const;

  JsonShape& root_;
  const bool broken_lines_;
  std::string* copy_ = nullptr;
  std::vector<Open> open_;
  /// The shape of the value that is being read.
  JsonShape* shape_ = nullptr;
  Token token_ = kNone;
  /// The key or word so far, or the start of the string.
  std::string text_;
  std::string plain_;
  bool escaped_ = false;
  bool starts_line_ = true;
  int64_t fed_ = 0;
  int64_t record_start_ = 0;
  int64_t longest_record_bytes_ = 0;
};

}  // namespace hayfork
