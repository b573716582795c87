#include "cli/shell.h"

#include <cstdlib>
#include <sstream>

#include "cli/completion.h"
#include "cli/line_editor.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "sql/splitter.h"

namespace hayfork {
namespace {

constexpr std::string_view kHelp =
    R"(End a statement with ";". Tab completes, Ctrl-R searches the history, Ctrl-C cancels.
Try SHOW TABLES; DESCRIBE t; SHOW INDEXES; EXPLAIN ANALYZE SELECT ...;

.format NAME     show results as table, csv, json or jsonl
.timer on|off    show each statement's rows and time
.help            show this
.quit            leave, as Ctrl-D does)";

std::string HistoryFile() {
  if (const char* path = std::getenv("HAYFORK_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.hayfork_history";
}

std::string Summary(const Runner::Outcome& outcome) {
  const int64_t rows = outcome.rows.value_or(outcome.rows_changed);
  const std::string time = FormatDuration(outcome.elapsed_us);
  if (!outcome.rows && rows == 0) return "done in " + time;
  return fmt::format("{}{} in {}", CountOf(rows, "row"), outcome.rows ? "" : " changed", time);
}

class Shell {
 public:
  Shell(const Database& database, Runner& runner)
      : runner_(runner),
        catalog_(database.Connect()),
        editor_(HistoryFile(), [this](std::string_view word) { return Complete(word); }) {}

  void Run() {
    const ScopedInterruptAction cancel([this] { runner_.Cancel(); });
    PrintNote(fmt::format("Hayfork {}. Type .help for help.", Version()));
    while (!quit_) {
      const LineEditor::Input input = editor_.Read(entry_.empty() ? "hayfork> " : "     ..> ");
      if (input.kind == LineEditor::Input::kLine) {
        TakeLine(input.line);
        continue;
      }
      if (input.kind == LineEditor::Input::kEnd && !entry_.empty()) {
        PrintNote("warning: the last statement has no \";\", and was not run");
      }
      quit_ = input.kind == LineEditor::Input::kEnd;
      entry_.clear();
    }
  }

 private:
  void TakeLine(const std::string& line) {
    if (entry_.empty()) splitter_ = StatementSplitter(runner_.dialect());
    const bool command = entry_.empty() && line.starts_with('.');
    entry_ += line;
    const auto statements = command ? std::vector<ScriptStatement>() : splitter_.Feed(line);
    if (!splitter_.in_statement()) {
      entry_.erase(entry_.find_last_not_of(" \t\r\n") + 1);
      if (!entry_.empty()) editor_.Remember(entry_);
      entry_.clear();
    }
    const arrow::Status status = command ? RunCommand(line) : RunStatements(statements);
    if (!status.ok()) PrintError(status);
  }

  arrow::Status RunStatements(const std::vector<ScriptStatement>& statements) {
    HandlePendingSignals();
    for (const ScriptStatement& statement : statements) {
      ARROW_ASSIGN_OR_RAISE(const Runner::Outcome outcome, runner_.Run(statement.sql));
      if (timer_) PrintNote(Summary(outcome));
    }
    return arrow::Status::OK();
  }

  arrow::Status RunCommand(const std::string& line) {
    std::string name;
    std::string argument;
    std::istringstream(line.substr(0, line.find(';'))) >> name >> argument;
    if (name == ".quit" || name == ".exit") {
      quit_ = true;
    } else if (name == ".help") {
      PrintNote(kHelp);
    } else if (name == ".timer") {
      if (argument != "on" && argument != "off") return Invalid(".timer takes on or off");
      timer_ = argument == "on";
    } else if (name == ".format") {
      ARROW_ASSIGN_OR_RAISE(const Format* format, FindFormat(argument));
      if (format->binary || runner_.format().binary) {
        return Invalid("binary formats are chosen with --format, and stay for the whole run");
      }
      runner_.set_format(*format);
    } else {
      return Invalid("there is no command {}; .help lists them", name);
    }
    return arrow::Status::OK();
  }

  std::vector<std::string> Complete(std::string_view word) {
    if (!word.starts_with('.')) return CompleteSql(catalog_, word);
    std::vector<std::string> commands = {".format", ".help", ".quit", ".timer"};
    std::erase_if(commands, [&](const std::string& name) { return !name.starts_with(word); });
    return commands;
  }

  Runner& runner_;
  Session catalog_;
  LineEditor editor_;
  StatementSplitter splitter_;
  /// The lines of the statement being typed.
  std::string entry_;
  bool timer_ = true;
  bool quit_ = false;
};

}  // namespace

void RunShell(const Database& database, Runner& runner) {
  RememberTerminalSettings();
  Shell(database, runner).Run();
}

}  // namespace hayfork
