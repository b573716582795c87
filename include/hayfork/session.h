#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "hayfork/query_result.h"
#include "hayfork/value.h"

namespace hayfork {

class SqlSession;
struct Statement;

/// A statement that is parsed once and run many times. Each execution sees the tables as they are
/// then. It belongs to the session that prepared it, and only one thread at a time may use the two.
class PreparedStatement {
 public:
  /// Returns the parameters in the order that Execute takes them: "1", "2", ... for `?` and `$1`,
  /// or each `$name` in order of first appearance.
  const std::vector<std::string>& parameter_names() const;

  arrow::Result<QueryResult> Execute(std::span<const Value> parameters = {});
  arrow::Result<QueryResult> Execute(std::initializer_list<Value> parameters) {
    return Execute(std::span(parameters.begin(), parameters.size()));
  }

 private:
  friend class Session;
  PreparedStatement(std::shared_ptr<SqlSession> session, std::shared_ptr<Statement> statement);

  std::shared_ptr<SqlSession> session_;
  std::shared_ptr<Statement> statement_;
};

/// Runs SQL, with settings of its own. Only one thread at a time may use a session, except for
/// Cancel, so give each thread its own. Several of its results may be open at once.
class Session {
 public:
  Session(Session&&) noexcept = default;
  Session& operator=(Session&&) noexcept = default;

  /// Runs one statement. A write has happened completely when this returns OK, and not at all when
  /// it returns an error.
  arrow::Result<QueryResult> Sql(std::string_view sql, std::span<const Value> parameters = {});
  arrow::Result<QueryResult> Sql(std::string_view sql, std::initializer_list<Value> parameters) {
    return Sql(sql, std::span(parameters.begin(), parameters.size()));
  }

  arrow::Result<PreparedStatement> Prepare(std::string_view sql);

  /// Makes the session's running statements fail with StatusCode::Cancelled. Later statements
  /// are not affected. Any thread may call this; a signal handler may not.
  void Cancel();

 private:
  friend class Database;
  friend struct Internals;
  explicit Session(std::shared_ptr<SqlSession> session);

  std::shared_ptr<SqlSession> session_;
};

}  // namespace hayfork
