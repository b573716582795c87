#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "sql/sql_session.h"

namespace hayfork {

/// Runs the SQL of a server's clients, under guest_policy.h. No statement leaves anything in it
/// but cached plans, so one may serve client after client, on one thread at a time.
///
/// Its three ways to run a statement differ in how long they may take, so that a server can give
/// each its own threads.
class GuestSession {
 public:
  using CursorResult = SqlSession::CursorResult;

  /// `fixed` is as for CheckGuestStatement, and must outlive the session.
  GuestSession(std::shared_ptr<Engine> engine, const std::set<std::string>& fixed,
               Settings settings);

  /// Runs a key lookup in a table in memory, which never waits. Returns null for anything else.
  CursorResult LookUpInStore(std::string_view sql, std::span<const Value> parameters);
  /// Runs a key lookup in any table, which may wait for storage. Returns null for anything else.
  CursorResult LookUp(std::string_view sql, std::span<const Value> parameters);
  CursorResult Run(std::string_view sql, std::span<const Value> parameters, bool may_write);

  /// Whether the statement is known to have the shape of a lookup. It never calls DuckDB.
  bool HasLookupShape(std::string_view sql) {
    return session_.lane_.IsKnown(session_.lane_.Recognise(sql, {}));
  }

  /// Fails for a kind of statement that the guest may not run. What it reads and calls is checked
  /// later, when DuckDB has parsed it.
  arrow::Result<ParsedStatement> Check(std::string_view sql, bool may_write) const;

  /// Returns the columns that a checked query gives when its parameters are NULL. Reads no rows.
  arrow::Result<std::shared_ptr<arrow::Schema>> Columns(const ast::Query& query,
                                                        size_t parameter_count);

  /// Cancels the running statement. Unlike the other methods, any thread may call it.
  void Cancel() { session_.Cancel(); }

 private:
  SqlSession session_;
  const std::set<std::string>& fixed_;
};

}  // namespace hayfork
