#include "hayfork/session.h"

#include "core/base/error.h"
#include "engine/internals.h"
#include "sql/sql_session.h"

namespace hayfork {
namespace {

arrow::Result<QueryResult> ToResult(SqlSession::CursorResult cursor) {
  ARROW_RETURN_NOT_OK(cursor);
  return Internals::ResultOf(std::move(cursor).ValueUnsafe());
}

}  // namespace

QueryResult Internals::ResultOf(std::unique_ptr<Cursor> cursor) {
  return QueryResult(std::move(cursor));
}

PreparedStatement::PreparedStatement(std::shared_ptr<SqlSession> session,
                                     std::shared_ptr<Statement> statement)
    : session_(std::move(session)), statement_(std::move(statement)) {}

const std::vector<std::string>& PreparedStatement::parameter_names() const {
  return statement_->parsed.parameters;
}

arrow::Result<QueryResult> PreparedStatement::Execute(std::span<const Value> parameters) try {
  return ToResult(session_->Run(*statement_, parameters));
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

Session::Session(std::shared_ptr<SqlSession> session) : session_(std::move(session)) {}

arrow::Result<QueryResult> Session::Sql(std::string_view sql,
                                        std::span<const Value> parameters) try {
  return ToResult(session_->Run(sql, parameters));
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

arrow::Result<PreparedStatement> Session::Prepare(std::string_view sql) try {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<Statement> statement, session_->Prepare(sql));
  return PreparedStatement(session_, std::move(statement));
} catch (const std::bad_alloc&) {
  return OutOfMemory();
}

void Session::Cancel() { session_->Cancel(); }

}  // namespace hayfork
