#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/runner.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/storage/path.h"
#include "core/text/text_input.h"
#include "engine/advice/query_advice.h"
#include "engine/internals.h"
#include "sql/splitter.h"

namespace hayfork {
namespace {

arrow::Result<std::vector<QueryScan>> ReadQueries(Engine& engine, const FileSource& files,
                                                  const FolderTable& table,
                                                  const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const std::string path, NormalizePath(name));
  ARROW_ASSIGN_OR_RAISE(const std::string script,
                        ReadTextFile(LocalFileSystem(), path, kMostStatementBytes));
  StatementSplitter splitter;
  std::vector<ScriptStatement> statements = splitter.Feed(script);
  if (const std::optional<ScriptStatement> last = splitter.Finish()) statements.push_back(*last);

  std::vector<QueryScan> all;
  bool any = false;
  for (const ScriptStatement& statement : statements) {
    const auto scans = FindQueryScans(engine, files, table, statement.sql);
    any |= scans.ok();
    if (scans.ok()) {
      all.insert(all.end(), scans->begin(), scans->end());
      continue;
    }
    PrintNote(fmt::format("warning: {}, line {} is passed over: {}", name, statement.line,
                          scans.status().message()));
  }
  if (!any) return Invalid("\"{}\" holds no query that can be planned", name);
  return all;
}

/// Two significant digits, without an exponent.
std::string FormatShare(double share) {
  const double percent = 100 * share;
  const int decimals = percent > 0 ? 1 - static_cast<int>(std::floor(std::log10(percent))) : 0;
  return fmt::format("{:.{}f}%", percent, std::clamp(decimals, 0, 9));
}

/// Returns the fields of an index as `hayfork index add` takes them.
std::string FieldsArgument(const arrow::Schema& schema, std::span<const FieldRef> fields) {
  std::vector<std::string> labels;
  for (const FieldRef& field : fields) {
    const std::string label = FieldLabel(schema, field);
    const bool odd = label.find_first_of(",\"") != std::string::npos || label.starts_with(' ') ||
                     label.ends_with(' ') || label.starts_with('-');
    if (!odd || field.is_nested()) {
      labels.push_back(label);
    } else {
      labels.push_back(fields.size() == 1 ? '"' + label + '"' : FieldText(schema, field));
    }
  }
  return fmt::format("{}", fmt::join(labels, ","));
}

std::string AdviceQuery(const arrow::Schema& schema, std::span<const Advice> all) {
  std::vector<std::string> rows;
  for (const auto& [fields, kind, outcome, exists, reason] : all) {
    std::string column;
    for (const FieldRef& field : fields) {
      column += (&field == fields.data() ? "" : ", ") + FieldLabel(schema, field);
    }
    const bool advised = kind != nullptr && outcome;
    rows.push_back(fmt::format("({}, {}, {}, {}, {})", Quote(column, '\''),
                               Quote(advised ? kind->name : "none", '\''),
                               Quote(advised ? FormatBytes(outcome->size_bytes) : "", '\''),
                               Quote(advised ? FormatShare(outcome->rows_read) : "", '\''),
                               Quote(exists ? "exists; " + reason : reason, '\'')));
  }
  return fmt::format(R"(FROM (VALUES {}) advice("column", "index", size, rows_read, why))",
                     fmt::join(rows, ", "));
}

std::string AddCommand(const AdviseOptions& options, const arrow::Schema& schema,
                       std::span<const Advice> all) {
  std::string flags;
  for (const Advice& advice : all) {
    if (advice.kind == nullptr || advice.exists) continue;
    flags += fmt::format(" --{} {}", advice.kind->flag,
                         ShellWord(FieldsArgument(schema, advice.fields)));
  }
  if (flags.empty()) return "";
  if (!options.index_dir.empty()) flags += " --index-dir " + ShellWord(options.index_dir);
  return "hayfork index add " +
         ShellWord((options.path.starts_with('-') ? "./" : "") + options.path) + flags;
}

}  // namespace

arrow::Status RunAdviseCommand(const AdviseOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const Format* format, FindFormat(options.format));
  ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({}));
  Engine& engine = *Internals::EngineOf(database);
  const FileSource files{.paths = {options.path}, .index_dir = options.index_dir};
  std::atomic<bool> cancelled = false;
  const ScopedInterruptAction cancel([&] { cancelled = true; });
  const auto context = engine.files->NewContext([&] { return cancelled.load(); });
  ARROW_ASSIGN_OR_RAISE(const auto table, engine.files->Open(files, {}, *context));
  const arrow::Schema& schema = *table->definition()->schema;
  std::vector<QueryScan> scans;
  if (!options.queries.empty()) {
    ARROW_ASSIGN_OR_RAISE(scans, ReadQueries(engine, files, *table, options.queries));
  }
  const auto advice = options.queries.empty()
                          ? Advise(*table, *context, ShowProgress)
                          : AdviseForQueries(*table, scans, *context, ShowProgress);
  ClearProgress();
  ARROW_RETURN_NOT_OK(advice);

  ARROW_ASSIGN_OR_RAISE(const auto output, Output::Open(""));
  ARROW_RETURN_NOT_OK(
      Runner(database.Connect(), output, *format, false).Run(AdviceQuery(schema, *advice)));
  const std::string command = AddCommand(options, schema, *advice);
  const std::string closing = command.empty() ? "No new index would help." : command;
  if (format->name == "table") {
    ARROW_RETURN_NOT_OK(output->Write("\n" + ForDisplay(closing).text + "\n"));
  } else {
    PrintNote(closing);
  }
  return output->Commit();
}

}  // namespace hayfork
