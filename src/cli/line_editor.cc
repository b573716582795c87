#include "cli/line_editor.h"

#include <fcntl.h>
#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <utility>

#include <fmt/format.h>

#include "cli/completion.h"
#include "core/base/names.h"

namespace hayfork {
namespace {

constexpr int kHistoryEntries = 2000;
constexpr size_t kMostListed = 100;

/// SQL is UTF-8, and under the C locale libedit would drop every character outside ASCII.
void UseUtf8() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
}

bool StartsCharacter(char c) { return (c & 0xC0) != 0x80; }

std::string CommonStart(const std::vector<std::string>& words) {
  const std::string& first = words.front();
  size_t length = first.size();
  for (const std::string& word : words) {
    size_t same = 0;
    while (same < length && same < word.size() &&
           AsciiLower(word[same]) == AsciiLower(first[same])) {
      ++same;
    }
    length = same;
  }
  while (length > 0 && !StartsCharacter(first[length])) --length;
  return first.substr(0, length);
}

}  // namespace

LineEditor::LineEditor(std::string history_file, Completer completer)
    : history_file_(std::move(history_file)),
      completer_(std::move(completer)),
      screen_(isatty(STDOUT_FILENO) != 0 ? stdout : stderr) {
  UseUtf8();
  HistEvent event;
  history_ = history_init();
  history(history_, &event, H_SETSIZE, kHistoryEntries);
  history(history_, &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) history(history_, &event, H_LOAD, history_file_.c_str());

  const auto prompt = [](EditLine* editor) { return Of(editor).prompt_.data(); };
  const auto complete = [](EditLine* editor, int) { return Of(editor).Complete(); };
  const auto interrupt = [](EditLine* editor, int) -> unsigned char {
    Of(editor).interrupted_ = true;
    return CC_EOF;
  };
  editor_ = el_init("hayfork", stdin, screen_, stderr);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_PROMPT, +prompt);
  el_set(editor_, EL_ADDFN, "complete", "Complete the word", +complete);
  el_set(editor_, EL_ADDFN, "interrupt", "Drop the statement", +interrupt);
  // While a line is being edited, Ctrl-C arrives as a key: a signal that came just before libedit's
  // read() would go unseen. "intr=" turns the signal off, and "-intr" keeps it off when libedit
  // copies the terminal's own keys into its settings.
  el_set(editor_, EL_SETTY, "-d", "intr=", "-intr", nullptr);
  el_set(editor_, EL_BIND, "^C", "interrupt", nullptr);
  el_set(editor_, EL_BIND, "^I", "complete", nullptr);
  el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor_, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Input LineEditor::Read(std::string prompt) {
  prompt_ = std::move(prompt);
  interrupted_ = false;
  // libedit would show the prompt first, and lose a Ctrl-D that answers it at once.
  el_set(editor_, EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  if (line != nullptr && !interrupted_) return {Input::kLine, line};
  interrupted_ |= count < 0 && errno == EINTR;
  std::fputs(interrupted_ ? "^C\n" : "\n", screen_);
  std::fflush(screen_);
  return {interrupted_ ? Input::kInterrupt : Input::kEnd};
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  history(history_, &event, H_ENTER, entry.c_str());
  // Statements may hold secrets. A history that cannot be saved does not stop the shell.
  const int descriptor =
      open(history_file_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (descriptor < 0) return;
  if (std::FILE* file = fdopen(descriptor, "w")) {
    history(history_, &event, H_SAVE_FP, file);
    std::fclose(file);
  } else {
    close(descriptor);
  }
}

unsigned char LineEditor::Complete() {
  const LineInfo* line = el_line(editor_);
  const std::string word(WordToComplete({line->buffer, line->cursor}));
  if (word.empty()) {
    // A tab in pasted text is text.
    el_insertstr(editor_, "\t");
    return CC_REFRESH;
  }
  std::vector<std::string> candidates = completer_(word);
  if (candidates.empty()) return CC_ERROR;
  const std::string start = CommonStart(candidates);
  if (start.size() > word.size() || candidates.size() == 1) {
    el_deletestr(editor_, static_cast<int>(std::ranges::count_if(word, StartsCharacter)));
    el_insertstr(editor_, start.c_str());
    return CC_REFRESH;
  }
  if (candidates.size() > kMostListed) {
    candidates.resize(kMostListed);
    candidates.emplace_back("...");
  }
  std::fputs(fmt::format("\n{}\n", fmt::join(candidates, "  ")).c_str(), screen_);
  return CC_REDISPLAY;
}

}  // namespace hayfork
