#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "duckdb/errors.h"
#include "sql/execution.h"

namespace hayfork {

/// A DuckDB connection, which runs one query at a time, and the execution that it runs it for.
struct DuckConnection {
  std::shared_ptr<Execution> execution;
  /// The tickets that the present query's tables were given.
  std::vector<int64_t> tickets;
  int views_expanded = 0;
  /// Its query is a view's, bound alone to see whether it still can be.
  bool tries_view = false;
  /// The table of which the present query wants only the first rows, if any.
  Source limited;
  std::string time_zone = "UTC";
  bool holds_rows_back = true;
  duck::Connection connection;
};

/// A DuckDB whose catalog is empty, and whose queries find Hayfork's tables by replacement scan.
/// Its methods throw.
class DuckInstance : public std::enable_shared_from_this<DuckInstance> {
 public:
  /// Gives its connection back when the last copy goes.
  using Lease = std::shared_ptr<DuckConnection>;

  /// What a call of the scan function reads.
  struct Ticket {
    std::shared_ptr<Execution> execution;
    Source source;
  };

  static std::shared_ptr<DuckInstance> Make();

  /// A connection in the execution's time zone. Each open result holds one, so that a session
  /// can have several.
  Lease Connect(std::shared_ptr<Execution> execution);

  /// Sets DuckConnection::limited, which may be empty.
  static void Limit(DuckConnection& connection, Source limited);

  void InterruptCancelled();

  /// A table function's arguments are SQL values, so a table is passed as a number, good until
  /// the connection's lease ends. It is random, as anyone can write a call of the function.
  int64_t Issue(DuckConnection& connection, Source source);
  Ticket Redeem(int64_t ticket);

 private:
  DuckInstance();
  void Release(DuckConnection* connection);

  duck::Environment environment_;
  duck::Instance instance_;
  std::mutex mutex_;  // guards the rest, and each connection's `execution`
  std::vector<std::unique_ptr<DuckConnection>> connections_;
  std::unordered_map<int64_t, Ticket> tickets_;
  uint64_t ticket_state_;
};

}  // namespace hayfork
