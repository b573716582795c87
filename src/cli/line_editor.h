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
  /// Returns the completions of the word before the cursor.
  using Completer = std::function<std::vector<std::string>(std::string_view word)>;

  struct Input {
    enum Kind : uint8_t { kLine, kInterrupt, kEnd };
    Kind kind = kEnd;
    /// The line, with its line break.
    std::string line;
  };

  /// With an empty `history_file`, the history is not saved.
  LineEditor(std::string history_file, Completer completer);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Input Read(std::string prompt);

  /// Adds an entry to the history and to its file.
  void Remember(const std::string& entry);

 private:
  static LineEditor& Of(EditLine* editor);
  unsigned char Complete();

  std::string history_file_;
  Completer completer_;
  /// Where the prompt is drawn: standard output, unless results are redirected there.
  std::FILE* screen_;
  History* history_;
  EditLine* editor_;
  std::string prompt_;
  bool interrupted_ = false;
};

}  // namespace hayfork
