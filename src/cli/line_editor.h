// Reads lines from a terminal through libedit.

#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <histedit.h>

namespace hayfork {

class LineEditor {
 public:
  /// Given the word before the cursor, returns what may stand in its place.
  using Completer = std::function<std::vector<std::string>(std::string_view word)>;

  struct Input {
    enum Kind : uint8_t { kLine, kInterrupt, kEnd };
    Kind kind = kEnd;
    /// With its line break.
    std::string line;
  };

  /// `history_file` may be empty.
  LineEditor(std::string history_file, Completer completer);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Input Read(std::string prompt);

  /// Adds to the history, and to its file.
  void Remember(const std::string& entry);

 private:
  static LineEditor& Of(EditLine* editor);
  unsigned char Complete();

  std::string history_file_;
  Completer completer_;
  /// Standard output, unless that is taken by results.
  std::FILE* screen_;
  History* history_;
  EditLine* editor_;
  std::string prompt_;
  bool interrupted_ = false;
};

}  // namespace hayfork
