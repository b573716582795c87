#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <sqlite3.h>

#include "order_rows.h"

namespace hayfork::bench {

/// The orders in an in-memory SQLite database, set up for the fastest lookups from one thread.
class SqliteOrders {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  static arrow::Result<SqliteOrders> Load(std::vector<Order> rows);

  arrow::Result<Statement> Prepare(const std::string& sql) const;

  /// Runs a query for whole orders, and returns the sum of their checksums. No row is an error.
  arrow::Result<uint64_t> Read(const Statement& query, std::span<const Probe> parameters) const;

 private:
  explicit SqliteOrders(sqlite3* database) : database_(database, &sqlite3_close) {}

  arrow::Status Check(int code, int expected = SQLITE_OK) const;
  arrow::Status Execute(const char* script) const;
  arrow::Status Insert(const std::vector<Order>& rows) const;

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_;
};

}  // namespace hayfork::bench
