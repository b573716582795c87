#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <semaphore>
#include <set>

#include <arrow/api.h>

#include "cli/commands.h"
#include "cli/runner.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "core/base/error.h"
#include "core/base/names.h"
#include "core/indexing/file_indexes.h"
#include "engine/internals.h"
#include "sql/partition_conditions.h"
#include "sql/run/set.h"

namespace hayfork {
namespace {

std::string ParameterName(std::string_view assignment) {
  return AsciiLower(assignment.substr(0, assignment.find('=')));
}

bool Takes(const IndexKind& kind, std::string_view assignment) {
  return std::ranges::count(kind.parameters, ParameterName(assignment), &ParameterSpec::name) > 0;
}

/// `a,b` as SQL, where a quoted name that no column has may be a nested field. A name that holds a
/// comma is written in double quotes.
std::string ColumnList(std::string_view written) {
  if (written.starts_with('"') && written.ends_with('"') && written.size() > 2 &&
      written.find("\".") == std::string_view::npos &&
      written.find("\",") == std::string_view::npos) {
    return Quote(written.substr(1, written.size() - 2), '"');
  }
  std::vector<std::string> names = SplitFieldList(written);
  for (std::string& name : names) name = Quote(name, '"');
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string AddClauses(const IndexCommand& command) {
  std::vector<std::string> clauses;
  for (const auto& [kind, columns] : command.indexes) {
    std::vector<std::string> parameters;
    for (std::string_view assignment : command.parameters) {
      if (!Takes(*kind, assignment)) continue;
      parameters.push_back(fmt::format("{} = {}", Quote(ParameterName(assignment), '"'),
                                       Quote(assignment.substr(assignment.find('=') + 1), '\'')));
    }
    clauses.push_back(fmt::format(
        "ADD INDEX {} LOCAL USING {} ON ({}){}",
        command.name.empty() ? "" : Quote(command.name, '"'), kind->name, ColumnList(columns),
        parameters.empty() ? "" : fmt::format(" WITH ({})", fmt::join(parameters, ", "))));
  }
  return fmt::format("{}", fmt::join(clauses, ", "));
}

/// Prints a warning unless this round or the last has had it already. Any thread may call it.
class RoundWarnings {
 public:
  void Warn(const std::string& message) {
    const std::scoped_lock lock(mutex_);
    if (current_.insert(message).second && !last_.contains(message)) PrintWarning(message);
  }
  void EndRound() {
    if (!current_.empty()) last_ = std::exchange(current_, {});
  }

 private:
  std::mutex mutex_;
  std::set<std::string> current_;
  std::set<std::string> last_;
};

void PrintUpdate(const UpdateSummary& done, double elapsed_us) {
  PrintNote(fmt::format("indexed {} with {}, adopted {}, forgot {} and merged {} in {}",
                        CountOf(done.files_indexed, "file"), CountOf(done.rows_indexed, "row"),
                        CountOf(done.files_adopted, "file"), CountOf(done.files_forgotten, "file"),
                        CountOf(done.packs_merged, "pack"), FormatDuration(elapsed_us)));
}

/// Updates the indexes at intervals until Ctrl-C. Only a failure of the first update is an error.
arrow::Status WatchFiles(const Database& database, const IndexCommand& command) {
  Engine& engine = *Internals::EngineOf(database);
  FileStore& files = *engine.files;
  // Another program may still be writing a file, so an unreadable one is not an error.
  const FileSource source{
      .paths = {command.path}, .index_dir = command.index_dir, .skip_unreadable = true};
  PartitionMatcher partitions;
  if (!command.where.empty()) {
    ARROW_ASSIGN_OR_RAISE(partitions, ParsePartitionCondition(command.where));
  }
  Settings settings;
  if (!command.memory.empty()) {
    ARROW_RETURN_NOT_OK(RunSet({"index_memory", command.memory}, engine, &settings));
  }

  std::atomic<bool> stopped = false;
  std::counting_semaphore<> wake(0);
  const ScopedInterruptAction stop([&] {
    stopped = true;
    wake.release();
  });
  RoundWarnings warnings;
  IoCounters counters;
  const ReadContext context{counters, files.cache(),
                            [&](const std::string& message) { warnings.Warn(message); },
                            [&] { return stopped.load(); }};
  FileIndexes indexes(files, source,
                      {.memory_bytes = settings.index_memory, .rehash_files = command.rehash},
                      context);
  indexes.ChoosePartitions(std::move(partitions));
  for (bool first = true;; first = false) {
    const Stopwatch started;
    const arrow::Result<UpdateSummary> done = indexes.Update();
    if (stopped) return arrow::Status::OK();
    if (!done.ok()) {
      if (first && !IsChangedFile(done.status())) return done.status();
      warnings.Warn(done.status().message() + "; trying again");
    } else if (first || done->files_indexed + done->files_adopted + done->files_forgotten > 0) {
      PrintUpdate(*done, started.elapsed_us());
    }
    warnings.EndRound();
    const std::chrono::duration<double> interval(command.interval_seconds);
    if (wake.try_acquire_for(std::chrono::ceil<std::chrono::milliseconds>(interval)))
      return arrow::Status::OK();
  }
}

class IndexJob {
 public:
  IndexJob(const Database& database, const IndexCommand& command)
      : command_(command), table_(Quote(command.path, '\'')), session_(database.Connect()) {}

  arrow::Status Run() {
    ARROW_RETURN_NOT_OK(Set("index_dir", command_.index_dir));
    ARROW_RETURN_NOT_OK(Set("index_memory", command_.memory));
    if (command_.skip_unreadable) ARROW_RETURN_NOT_OK(Set("skip_unreadable_files", "true"));
    if (command_.fragment_rows > 0) {
      ARROW_RETURN_NOT_OK(Set("fragment_rows", std::to_string(command_.fragment_rows)));
    }
    // clang-format off
    switch (command_.action) {
      case IndexCommand::kAdd: return Add();
      case IndexCommand::kUpdate: return Update();
      case IndexCommand::kVerify: return Verify();
      case IndexCommand::kDrop: return Alter("DROP INDEX " + Quote(command_.name, '"')).status();
      case IndexCommand::kList: break;
    }
    // clang-format on
    return List();
  }

 private:
  arrow::Status Set(std::string_view name, const std::string& value) {
    if (value.empty()) return arrow::Status::OK();
    return session_.Sql(fmt::format("SET {} = {}", name, Quote(value, '\''))).status();
  }

  arrow::Result<QueryResult> Alter(const std::string& clause) {
    const ScopedInterruptAction cancel([this] { session_.Cancel(); });
    arrow::Result<QueryResult> result =
        session_.Sql(fmt::format("ALTER TABLE {} {}", table_, clause));
    ClearProgress();
    return result;
  }

  arrow::Status Add() {
    ARROW_ASSIGN_OR_RAISE(const QueryResult result, Alter(AddClauses(command_)));
    PrintNote(fmt::format("built {} {} in {}", command_.indexes.size(),
                          command_.indexes.size() == 1 ? "index" : "indexes",
                          FormatDuration(result.stats().elapsed_us)));
    return arrow::Status::OK();
  }

  arrow::Status Update() {
    const std::string where = command_.where.empty() ? "" : " WHERE " + command_.where;
    ARROW_ASSIGN_OR_RAISE(
        QueryResult result,
        Alter(fmt::format("UPDATE INDEXES{}{}{}", command_.rehash ? " REHASH" : "",
                          command_.purge ? " PURGE" : "", where)));
    ARROW_ASSIGN_OR_RAISE(const auto done, result.NextBatch());
    const auto count = [&](const std::string& name) {
      return static_cast<const arrow::Int64Array&>(*done->GetColumnByName(name)).Value(0);
    };
    PrintUpdate({.files_indexed = count("files_indexed"),
                 .rows_indexed = count("rows_indexed"),
                 .files_adopted = count("files_adopted"),
                 .files_forgotten = count("files_forgotten"),
                 .packs_merged = count("packs_merged")},
                result.stats().elapsed_us);
    return arrow::Status::OK();
  }

  arrow::Status Verify() {
    ARROW_RETURN_NOT_OK(Alter("VERIFY INDEXES"));
    PrintNote("the indexes agree with the files that they cover");
    return arrow::Status::OK();
  }

  arrow::Status List() {
    ARROW_ASSIGN_OR_RAISE(const Format* format, FindFormat(command_.format));
    ARROW_ASSIGN_OR_RAISE(const auto output, Output::Open(""));
    ARROW_RETURN_NOT_OK(
        Runner(std::move(session_), output, *format, false).Run("SHOW INDEXES FROM " + table_));
    return output->Commit();
  }

  const IndexCommand& command_;
  const std::string table_;
  Session session_;
};

}  // namespace

arrow::Status CheckIndexCommand(const IndexCommand& command) {
  ARROW_RETURN_NOT_OK(FindFormat(command.format));
  if (!command.where.empty()) ARROW_RETURN_NOT_OK(ParsePartitionCondition(command.where));
  if (command.action != IndexCommand::kAdd) return arrow::Status::OK();
  if (command.indexes.empty()) {
    return Invalid("name an index to add, such as --hash COLUMN; hayfork advise suggests some");
  }
  if (!command.name.empty() && command.indexes.size() > 1) {
    return Invalid("--name is for one index at a time");
  }
  for (const std::string& assignment : command.parameters) {
    if (assignment.find('=') == std::string::npos) {
      return Invalid("--with takes NAME=VALUE, not {}", assignment);
    }
    if (std::ranges::none_of(command.indexes,
                             [&](auto& index) { return Takes(*index.first, assignment); })) {
      return Invalid("none of these indexes has a parameter \"{}\"", ParameterName(assignment));
    }
  }
  return arrow::Status::OK();
}

arrow::Status RunIndexCommand(const IndexCommand& command) {
  ARROW_ASSIGN_OR_RAISE(const Database database, OpenDatabase({}));
  return command.watch ? WatchFiles(database, command) : IndexJob(database, command).Run();
}

}  // namespace hayfork
