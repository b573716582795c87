#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "sql/engine.h"
#include "sql/lane/lookup_lane.h"
#include "sql/parse/parse.h"

namespace hayfork {

/// A prepared statement. DuckDB plans it anew each time, which costs a third more than a kept plan
/// would, and lets each run see the present tables, time and parameters.
struct Statement {
  std::string sql;
  ParsedStatement parsed;
  /// The statement's shape and arguments, which point into `sql`.
  LookupText text;
  /// What the lookup lane knows of that shape. It is null unless the statement is a query.
  std::shared_ptr<CachedLookup> lookup;
};

/// Implements Session. It offers each statement to the lookup lane, and otherwise parses and runs
/// it.
class SqlSession {
 public:
  using CursorResult = arrow::Result<std::unique_ptr<Cursor>>;

  explicit SqlSession(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  CursorResult Run(std::string_view sql, std::span<const Value> parameters);
  CursorResult Run(Statement& statement, std::span<const Value> parameters);
  arrow::Result<std::shared_ptr<Statement>> Prepare(std::string_view sql);

  /// Runs a key lookup that will be over before anyone could wish to cancel it. Gives null for any
  /// other statement, and for one that turns out slow or fails in storage.
  CursorResult TryQuickLookup(std::string_view sql, std::span<const Value> parameters);

  /// Cancels the running statements. Unlike the other methods, any thread may call it.
  void Cancel();

  const std::shared_ptr<Engine>& engine() const { return engine_; }

 private:
  class Runner;
  friend class GuestSession;
  friend class SessionPool;

  /// Returns the statement in DuckDB's dialect. The result is valid until the next call.
  arrow::Result<std::string_view> Translate(std::string_view sql);
  arrow::Result<std::shared_ptr<Statement>> PrepareTranslated(std::string_view sql);

  /// Runs `attempt` in an execution of its own. It runs it again if it met a file that had changed,
  /// or if a table's late listing may be why it failed.
  CursorResult Execute(
      std::span<const Value> parameters, const Stopwatch& started,
      const std::function<CursorResult(const std::shared_ptr<Execution>&)>& attempt);
  CursorResult RunParsed(const ParsedStatement& parsed,
                         const std::shared_ptr<Execution>& execution);
  std::shared_ptr<Execution> Begin(std::span<const Value> parameters, const Stopwatch& started);

  std::shared_ptr<Engine> engine_;
  Settings settings_;
  LookupLane lane_{*engine_, settings_};
  std::string translated_;
  /// The statements that PREPARE has made, by their names in lower case.
  std::map<std::string, std::shared_ptr<Statement>> prepared_;
  std::mutex running_mutex_;
  std::vector<std::weak_ptr<Execution>> running_;
};

}  // namespace hayfork
