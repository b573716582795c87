#include "sql/sql_session.h"

#include <utility>

#include <arrow/api.h>

#include "sql/catalog_tables.h"
#include "sql/run/explain.h"
#include "sql/run/set.h"
#include "sql/run/writes.h"
#include "table/memory/memory_table.h"

namespace hayfork {

/// Runs a statement that the lookup lane did not take.
class SqlSession::Runner {
 public:
  Runner(SqlSession& session, ExecutionPtr execution)
      : session_(session), engine_(*session.engine_), execution_(std::move(execution)) {}

  CursorResult operator()(const ast::Empty&) { return Done(arrow::Status::OK()); }
  CursorResult operator()(const ast::Query& s) { return engine_.duck.Query(execution_, s.sql); }
  CursorResult operator()(const ast::Export& s) {
    return Done(engine_.duck.Fetch(execution_, s.sql).status());
  }
  CursorResult operator()(const ast::CreateTable& s) {
    return Done(RunCreateTable(engine_, execution_, s));
  }
  CursorResult operator()(const ast::CreateView& s) {
    return Done(RunCreateView(engine_, execution_, s));
  }
  CursorResult operator()(const ast::Drop& s) { return Done(RunDrop(engine_, s)); }
  CursorResult operator()(const ast::AddIndex& s) {
    return Done(RunAddIndex(engine_, *execution_, s));
  }
  CursorResult operator()(const ast::DropIndex& s) { return Done(RunDropIndex(engine_, s)); }
  CursorResult operator()(const ast::Insert& s) { return Done(RunInsert(engine_, execution_, s)); }
  CursorResult operator()(const ast::Update& s) { return Done(RunUpdate(engine_, execution_, s)); }
  CursorResult operator()(const ast::Delete& s) { return Done(RunDelete(engine_, execution_, s)); }
  CursorResult operator()(const ast::Set& s) {
    return Done(RunSet(s, engine_.duck, &session_.settings_));
  }
  CursorResult operator()(const ast::ShowTables&) { return Rows(ListTables(catalog())); }

  CursorResult operator()(const ast::ShowIndexes& show) {
    const CatalogEntry* only = nullptr;
    if (show.table) {
      ARROW_ASSIGN_OR_RAISE(only, catalog().GetTable(*show.table));
    }
    return Rows(ListIndexes(catalog(), only));
  }

  CursorResult operator()(const ast::ShowCreate& show) {
    ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, catalog().Get(show.name));
    return Rows(CreateStatementOf(*entry));
  }

  CursorResult operator()(const ast::Describe& describe) {
    const CatalogEntry* entry = catalog().Find(describe.name);
    if (entry != nullptr && entry->table) return Rows(DescribeTable(*entry->table->definition()));
    return engine_.duck.Query(execution_, describe.sql);
  }

  CursorResult operator()(const ast::Explain& explain) {
    ARROW_ASSIGN_OR_RAISE(const auto found,
                          session_.TryLookup(explain.sql, execution_->parameters(), Stopwatch()));
    if (found) return ExplainLookup(found->stats(), explain.analyze);
    return ExplainQuery(engine_, execution_, explain);
  }

  CursorResult operator()(const ast::Prepare& prepare) {
    ARROW_ASSIGN_OR_RAISE(auto statement, session_.Prepare(prepare.sql));
    session_.prepared_[AsciiLower(prepare.name)] = std::move(statement);
    return Done(arrow::Status::OK());
  }

  CursorResult operator()(const ast::Execute& execute) {
    ARROW_ASSIGN_OR_RAISE(const auto statement, Prepared(execute.name));
    std::vector<Value> arguments;
    if (!execute.arguments.empty()) {
      ARROW_ASSIGN_OR_RAISE(
          const auto cursor,
          engine_.duck.Query(execution_, "SELECT " + execute.arguments, {.generated = true}));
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
  const CatalogSnapshot& catalog() const { return execution_->catalog(); }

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

SqlSession::CursorResult SqlSession::Run(std::string_view sql, std::span<const Value> parameters) {
  const Stopwatch started;
  if (CursorResult found = TryLookup(sql, parameters, started); !found.ok() || *found) return found;
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(sql));
  return RunParsed(parsed, parameters, started);
}

SqlSession::CursorResult SqlSession::Run(Statement& statement, std::span<const Value> parameters) {
  const Stopwatch started;
  if (statement.lookup) {
    CursorResult found = lane_.Run(*statement.lookup, statement.text, parameters,
                                   *engine_->catalog.Pin(), settings_, started);
    if (!found.ok() || *found) return found;
  }
  return RunParsed(statement.parsed, parameters, started);
}

arrow::Result<std::shared_ptr<Statement>> SqlSession::Prepare(std::string_view sql) {
  auto statement = std::make_shared<Statement>();
  statement->sql = sql;
  ARROW_ASSIGN_OR_RAISE(statement->parsed, ParseStatement(sql));
  if (statement->text.Read(statement->sql)) statement->lookup = lane_.Recognise(statement->text);
  const auto* query = std::get_if<ast::Query>(&statement->parsed.statement);
  if (query != nullptr && !statement->lookup)
    ARROW_RETURN_NOT_OK(engine_->duck.CheckSyntax(query->sql));
  return statement;
}

SqlSession::CursorResult SqlSession::TryLookup(std::string_view sql,
                                               std::span<const Value> parameters,
                                               const Stopwatch& started) {
  CachedLookup* lookup = text_.Read(sql) ? lane_.Recognise(text_).get() : nullptr;
  if (lookup == nullptr) return nullptr;
  return lane_.Run(*lookup, text_, parameters, *engine_->catalog.Pin(), settings_, started);
}

SqlSession::CursorResult SqlSession::RunParsed(const ParsedStatement& parsed,
                                               std::span<const Value> parameters,
                                               const Stopwatch& started) {
  if (parameters.size() != parsed.parameters.size()) {
    return Invalid("the statement has {} parameters, but {} values were given",
                   parsed.parameters.size(), parameters.size());
  }
  try {
    return std::visit(Runner(*this, Begin(parameters, started)), parsed.statement);
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("out of memory");
  }
}

std::shared_ptr<Execution> SqlSession::Begin(std::span<const Value> parameters,
                                             const Stopwatch& started) {
  auto execution =
      std::make_shared<Execution>(engine_->catalog.Pin(), settings_,
                                  std::vector(parameters.begin(), parameters.end()), started);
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

arrow::Result<std::shared_ptr<arrow::RecordBatch>> SqlSession::MapValues(
    const arrow::RecordBatch& batch, std::string_view expression) {
  const ExecutionPtr execution = Begin({}, Stopwatch());
  ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(batch));
  execution->SetInput({.table = std::move(table)});
  std::vector<std::string> values(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    values[i] = fmt::format(fmt::runtime(expression), fmt::format("#{}", i + 1));
  }
  ARROW_ASSIGN_OR_RAISE(
      const auto cursor,
      engine_->duck.Query(execution,
                          fmt::format("SELECT {} FROM {}", fmt::join(values, ", "), kInputTable),
                          {.generated = true}));
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector parts, ReadAll(*cursor));
  ARROW_ASSIGN_OR_RAISE(const auto mapped,
                        parts.empty()       ? arrow::RecordBatch::MakeEmpty(cursor->schema())
                        : parts.size() == 1 ? parts[0]
                                            : arrow::ConcatenateRecordBatches(parts));
  return mapped->RenameColumns(batch.schema()->field_names());
}

}  // namespace hayfork
