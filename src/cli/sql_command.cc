#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cli/commands.h"
#include "cli/runner.h"
#include "cli/shell.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/text/decoder.h"
#include "sql/splitter.h"

namespace hayfork {
namespace {

arrow::Result<const Format*> ChooseFormat(const SqlOptions& options) {
  if (options.format.empty()) return FormatForPath(options.output);
  return FindFormat(options.format);
}

arrow::Status CannotRead(const std::string& name) {
  return Invalid("cannot read {}: {}", name, std::generic_category().message(errno));
}

/// Runs each statement as soon as its text is complete, and stops at the first error.
class Script {
 public:
  /// An error's message starts with `line_prefix` and the line, unless the prefix is empty.
  Script(Runner& runner, std::string line_prefix)
      : runner_(runner), line_prefix_(std::move(line_prefix)), splitter_(runner.dialect()) {}

  arrow::Status RunText(std::string_view text) {
    ARROW_RETURN_NOT_OK(Feed(text));
    return Finish();
  }

  arrow::Status RunStream(int descriptor, const std::string& name) {
    std::string block(64 << 10, '\0');
    ARROW_ASSIGN_OR_RAISE(TextDecoder decoder, TextDecoder::Make());
    while (true) {
      // Unlike fread, read gives what has arrived without waiting for more.
      const ssize_t count = read(descriptor, block.data(), block.size());
      if (count >= 0) {
        ARROW_RETURN_NOT_OK(Decode(decoder, std::string_view(block).substr(0, count), name));
        if (count == 0) return Finish();
      } else if (errno == EAGAIN) {
        pollfd readable{.fd = descriptor, .events = POLLIN};
        poll(&readable, 1, -1);
      } else if (errno != EINTR) {
        return CannotRead(name);
      }
    }
  }

 private:
  /// Decodes a block and runs its statements. An empty block marks the end of the input.
  arrow::Status Decode(TextDecoder& decoder, std::string_view bytes, const std::string& name) {
    std::string text;
    const arrow::Status decoded = decoder.Feed(bytes, bytes.empty(), text);
    ARROW_RETURN_NOT_OK(Feed(text));
    return At(name, decoded);
  }

  arrow::Status Feed(std::string_view text) {
    for (const ScriptStatement& statement : splitter_.Feed(text)) {
      ARROW_RETURN_NOT_OK(Run(statement));
    }
    if (splitter_.pending_bytes() <= kMostStatementBytes) return arrow::Status::OK();
    return Invalid("{}{}: no statement ends within the limit of {} MiB", line_prefix_,
                   splitter_.line(), kMostStatementBytes >> 20);
  }

  arrow::Status Finish() {
    const std::optional<ScriptStatement> last = splitter_.Finish();
    return last ? Run(*last) : arrow::Status::OK();
  }

  arrow::Status Run(const ScriptStatement& statement) {
    arrow::Status status = runner_.Run(statement.sql).status();
    if (status.ok() || line_prefix_.empty()) return status;
    return At(fmt::format("{}{}", line_prefix_, statement.line), status);
  }

  Runner& runner_;
  const std::string line_prefix_;
  StatementSplitter splitter_;
};

arrow::Status Run(const SqlOptions& options, const std::shared_ptr<Output>& output) {
  ARROW_ASSIGN_OR_RAISE(const Format* format, ChooseFormat(options));
  if (format->binary && output->is_terminal()) {
    return Invalid("{} is binary, and the output is a terminal", format->name);
  }
  // Opened before the pod, whose load may be long.
  const bool from_file = !options.file.empty() && options.file != "-";
  const std::string file_name = fmt::format("\"{}\"", options.file);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      from_file ? std::fopen(options.file.c_str(), "re") : nullptr, std::fclose);
  if (from_file && !file) return CannotRead(file_name);

  ARROW_ASSIGN_OR_RAISE(
      const Database database,
      OpenDatabase({.path = options.db, .read_only = options.read_only, .pod = options.pod}));
  Session session = database.Connect();
  if (!options.index_dir.empty()) {
    ARROW_RETURN_NOT_OK(session.Sql("SET index_dir = " + Quote(options.index_dir, '\'')));
  }
  Runner runner(std::move(session), output, *format, options.stats);
  if (!options.dialect.empty()) ARROW_RETURN_NOT_OK(runner.SetDialect(options.dialect));
  if (options.sql) {
    const bool one_line = options.sql->find('\n') == std::string::npos;
    ARROW_RETURN_NOT_OK(Script(runner, one_line ? "" : "line ").RunText(*options.sql));
  } else if (from_file) {
    ARROW_RETURN_NOT_OK(
        Script(runner, options.file + ", line ").RunStream(fileno(file.get()), file_name));
  } else if (isatty(STDIN_FILENO) == 0) {
    ARROW_RETURN_NOT_OK(Script(runner, "line ").RunStream(STDIN_FILENO, "standard input"));
  } else {
    RunShell(database, runner);
  }
  if (!runner.wrote_result() && output->is_new_file()) {
    PrintNote(fmt::format("warning: no statement gave a result, so \"{}\" was not written",
                          options.output));
    return arrow::Status::OK();
  }
  return output->Commit();
}

}  // namespace

arrow::Status CheckSqlOptions(const SqlOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const Format* format, ChooseFormat(options));
  if (format->binary && options.output.empty() && isatty(STDOUT_FILENO) != 0) {
    return Invalid("{} is binary, and standard output is a terminal; use --output or a pipe",
                   format->name);
  }
  return arrow::Status::OK();
}

arrow::Status RunSqlCommand(const SqlOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const auto output, Output::Open(options.output));
  const arrow::Status status = Run(options, output);
  return output->reader_left() ? arrow::Status::OK() : status;
}

}  // namespace hayfork
