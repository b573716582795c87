#include "sql/sql_session.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "core/base/limits.h"
#include "sql/catalog_tables.h"
#include "sql/run/index_files.h"
#include "sql/run/set.h"
#include "sql/run/statements.h"
#include "sql/yql/translate.h"

namespace hayfork {

namespace {

/// Returns the arguments in the order of the statement's `parameters`.
arrow::Result<std::vector<std::string>> InOrder(const ast::Execute& execute,
                                                const std::vector<std::string>& parameters) {
  if (execute.argument_names.empty()) return execute.arguments;
  std::vector<std::string> ordered(parameters.size());
  for (size_t i = 0; i < execute.arguments.size(); ++i) {
    const std::string& name = execute.argument_names[i];
    const auto found =
        std::ranges::find_if(parameters, [&](const auto& each) { return SameName(each, name); });
    if (found == parameters.end()) return Invalid("the statement has no parameter ${}", name);
    std::string& place = ordered[found - parameters.begin()];
    if (!place.empty()) return Invalid("parameter ${} is given twice", name);
    place = execute.arguments[i];
  }
  for (size_t i = 0; i < ordered.size(); ++i) {
    if (ordered[i].empty()) return Invalid("parameter ${} is given no value", parameters[i]);
  }
  return ordered;
}

}  // namespace

/// Runs a statement that the lookup lane did not take.
class SqlSession::Runner {
 public:
  Runner(SqlSession& session, ExecutionPtr execution)
      : session_(session), engine_(*session.engine_), execution_(std::move(execution)) {}

  CursorResult operator()(const ast::Empty&) { return Done(arrow::Status::OK()); }
  CursorResult operator()(const ast::Query& s) { return engine_.duck.Query(execution_, s.sql); }
  CursorResult operator()(const ast::UpdateIndexes& s) {
    return Rows(RunUpdateIndexes(engine_, *execution_, s));
  }
  CursorResult operator()(const ast::Set& s) {
    return Done(RunSet(s, engine_, &session_.settings_));
  }
  CursorResult operator()(const ast::ShowTables& s) { return Rows(RunShow(*execution_, s)); }
  CursorResult operator()(const ast::ShowIndexes& s) { return Rows(RunShow(*execution_, s)); }
  CursorResult operator()(const ast::ShowCreate& s) { return Rows(RunShow(*execution_, s)); }

  /// Runs every statement that has no overload here.
  CursorResult operator()(const auto& s) { return Done(RunStatement(engine_, execution_, s)); }

  CursorResult operator()(const ast::Describe& describe) {
    ARROW_ASSIGN_OR_RAISE(const auto rows, RunShow(*execution_, describe));
    return rows ? Rows(rows) : engine_.duck.Query(execution_, describe.sql);
  }

  CursorResult operator()(const ast::Explain& explain) {
    LookupLane& lane = session_.lane_;
    const LookupCall call = lane.Recognise(explain.sql, execution_->parameters());
    ARROW_ASSIGN_OR_RAISE(auto found, lane.InStore(call, Stopwatch()));
    if (!found) {
      ARROW_ASSIGN_OR_RAISE(found, lane.InExecution(call, execution_, LookupLane::kEverything));
    }
    if (found) return ExplainLookup(*found, explain.analyze);
    return ExplainQuery(engine_, execution_, explain, lane.Reason(call));
  }

  CursorResult operator()(const ast::Prepare& prepare) {
    ARROW_ASSIGN_OR_RAISE(auto statement, session_.PrepareTranslated(prepare.sql));
    session_.prepared_[AsciiLower(prepare.name)] = std::move(statement);
    return Done(arrow::Status::OK());
  }

  CursorResult operator()(const ast::Execute& execute) {
    ARROW_ASSIGN_OR_RAISE(const auto statement, Prepared(execute.name));
    std::vector<Value> arguments;
    if (!execute.arguments.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto ordered, InOrder(execute, statement->parsed.parameters));
      ARROW_ASSIGN_OR_RAISE(
          const auto cursor,
          engine_.duck.Query(execution_, fmt::format("SELECT ({})", fmt::join(ordered, "), (")),
                             {.same_types = true, .generated = true}));
      ARROW_ASSIGN_OR_RAISE(const auto rows, ReadAll(*cursor));
      if (rows.empty() || rows[0]->num_rows() != 1) return Invalid("an argument must be one value");
      for (const auto& column : rows[0]->columns()) {
        ARROW_ASSIGN_OR_RAISE(arguments.emplace_back(), column->GetScalar(0));
      }
    }
    return session_.Run(*statement, arguments);
  }

  CursorResult operator()(const ast::Deallocate& deallocate) {
    ARROW_RETURN_NOT_OK(Prepared(deallocate.name));
    session_.prepared_.erase(AsciiLower(deallocate.name));
    return Done(arrow::Status::OK());
  }

 private:
  arrow::Result<std::shared_ptr<Statement>> Prepared(const std::string& name) const {
    const auto found = session_.prepared_.find(AsciiLower(name));
    if (found == session_.prepared_.end()) return Invalid("no statement \"{}\" is prepared", name);
    return found->second;
  }

  CursorResult Done(const arrow::Status& status) const {
    ARROW_RETURN_NOT_OK(status);
    return FinishedCursor(nullptr, execution_->stats());
  }
  CursorResult Done(const arrow::Result<int64_t>& rows_changed) const {
    ARROW_RETURN_NOT_OK(rows_changed);
    return FinishedCursor(nullptr, execution_->stats(), *rows_changed);
  }
  CursorResult Rows(const RowsResult& rows) const {
    ARROW_RETURN_NOT_OK(rows);
    return FinishedCursor(*rows, execution_->stats());
  }

  SqlSession& session_;
  Engine& engine_;
  ExecutionPtr execution_;
};

SqlSession::CursorResult SqlSession::Execute(
    std::span<const Value> parameters, const Stopwatch& started,
    const std::function<CursorResult(const ExecutionPtr&)>& attempt) {
  constexpr int kMostAttempts = 4;
  const StaleFiles& stale_files = *engine_->files->stale_files();
  try {
    using Restart = SourceResolver::Restart;
    Restart restart = Restart::kNo;
    ExecutionPtr earlier;
    for (int attempts = 1;; ++attempts) {
      const uint64_t before = stale_files.count();
      const ExecutionPtr execution = Begin(parameters, started);
      SourceResolver& sources = execution->sources();
      if (earlier) sources.SharePipesOf(earlier->sources());
      earlier = execution;
      // If the listing showed other columns, bind once more with them. After that, list every
      // partition before binding.
      if (attempts == 1 || (attempts == 2 && restart != Restart::kWithAllFiles))
        sources.AllowLateListing();
      CursorResult result = attempt(execution);
      if (result.ok() || execution->cancelled() || attempts == kMostAttempts) return result;
      restart = sources.RestartAfter(result.status());
      if (restart == Restart::kNo && stale_files.count() == before) return result;
    }
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  }
}

SqlSession::CursorResult SqlSession::Run(std::string_view sql, std::span<const Value> parameters) {
  const Stopwatch started;
  ARROW_ASSIGN_OR_RAISE(sql, Translate(sql));
  const LookupCall call = lane_.Recognise(sql, parameters);
  if (CursorResult found = lane_.InStore(call, started); !found.ok() || *found) return found;
  return Execute(parameters, started, [&](const ExecutionPtr& execution) -> CursorResult {
    if (CursorResult found = lane_.InExecution(call, execution, LookupLane::kEverything);
        !found.ok() || *found)
      return found;
    ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(sql));
    return RunParsed(parsed, execution);
  });
}

SqlSession::CursorResult SqlSession::Run(Statement& statement, std::span<const Value> parameters) {
  const Stopwatch started;
  const LookupCall call{lane_.is_open() ? statement.lookup.get() : nullptr, &statement.text,
                        parameters};
  if (CursorResult found = lane_.InStore(call, started); !found.ok() || *found) return found;
  return Execute(parameters, started, [&](const ExecutionPtr& execution) {
    CursorResult found = lane_.InExecution(call, execution, LookupLane::kEverything);
    return !found.ok() || *found ? std::move(found) : RunParsed(statement.parsed, execution);
  });
}

arrow::Result<std::shared_ptr<Statement>> SqlSession::Prepare(std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(sql, Translate(sql));
  return PrepareTranslated(sql);
}

arrow::Result<std::string_view> SqlSession::Translate(std::string_view sql) {
  if (std::ssize(sql) > kMostStatementBytes) {
    return Invalid(
        "the statement is longer than the limit of {} MiB; pass data as parameters or files",
        kMostStatementBytes >> 20);
  }
  if (settings_.dialect == Dialect::kDuckDb) return sql;
  ARROW_ASSIGN_OR_RAISE(translated_, FromYql(sql));
  return translated_;
}

arrow::Result<std::shared_ptr<Statement>> SqlSession::PrepareTranslated(std::string_view sql) {
  auto statement = std::make_shared<Statement>();
  statement->sql = sql;
  ARROW_ASSIGN_OR_RAISE(statement->parsed, ParseStatement(sql));
  if (statement->text.Read(statement->sql)) statement->lookup = lane_.ShapeOf(statement->text);
  const auto* query = std::get_if<ast::Query>(&statement->parsed.statement);
  if (query != nullptr && !(statement->lookup && statement->lookup->plain))
    ARROW_RETURN_NOT_OK(engine_->duck.CheckSyntax(query->sql));
  return statement;
}

SqlSession::CursorResult SqlSession::TryQuickLookup(std::string_view sql,
                                                    std::span<const Value> parameters) {
  constexpr std::chrono::milliseconds kPatience{200};
  const Stopwatch started;
  ARROW_ASSIGN_OR_RAISE(sql, Translate(sql));
  const LookupCall call = lane_.Recognise(sql, parameters);
  CursorResult found = lane_.InStore(call, started);
  if (!found.ok() || *found || !lane_.awaits_files()) return found;
  const ExecutionPtr execution = Begin(parameters, started);
  execution->StopReadingAfter(kPatience);
  execution->sources().AllowLateListing();
  return lane_.InExecution(call, execution, LookupLane::kLocalKeys).ValueOr(nullptr);
}

SqlSession::CursorResult SqlSession::RunParsed(const ParsedStatement& parsed,
                                               const ExecutionPtr& execution) {
  if (const size_t given = execution->parameters().size(); given != parsed.parameters.size()) {
    return Invalid("the statement has {} parameters, but {} values were given",
                   parsed.parameters.size(), given);
  }
  return std::visit(Runner(*this, execution), parsed.statement);
}

std::shared_ptr<Execution> SqlSession::Begin(std::span<const Value> parameters,
                                             const Stopwatch& started) {
  auto execution = std::make_shared<Execution>(engine_->catalog.Pin(), engine_->files, settings_,
                                               std::vector(parameters.begin(), parameters.end()),
                                               started, &engine_->duck);
  const std::scoped_lock lock(running_mutex_);
  std::erase_if(running_, [](const auto& each) { return each.expired(); });
  running_.push_back(execution);
  return execution;
}

void SqlSession::Cancel() {
  const std::scoped_lock lock(running_mutex_);
  for (const std::weak_ptr<Execution>& each : running_) {
    if (const auto execution = each.lock()) execution->Cancel();
  }
  engine_->duck.InterruptCancelled();
}

}  // namespace hayfork
