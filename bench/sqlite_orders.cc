#include "sqlite_orders.h"

#include <algorithm>

#include "core/base/error.h"

namespace hayfork::bench {
namespace {

void BindText(sqlite3_stmt* statement, int position, std::string_view text) {
  sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

// As a blob, since asking for text would make SQLite copy the value to end it with a NUL.
std::string_view TextAt(sqlite3_stmt* statement, int column) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement, column))};
}

}  // namespace

arrow::Result<SqliteOrders> SqliteOrders::Load(std::vector<Order> rows) {
  sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* database = nullptr;
  const int code = sqlite3_open(":memory:", &database);
  SqliteOrders orders(database);
  ARROW_RETURN_NOT_OK(orders.Check(code));

  // An INTEGER PRIMARY KEY is the table's own B-tree key, and rows that arrive in its order fill
  // the pages. Amounts and times are integers, the cheapest type to read.
  ARROW_RETURN_NOT_OK(orders.Execute(R"(
      PRAGMA journal_mode = OFF;
      PRAGMA locking_mode = EXCLUSIVE;
      PRAGMA temp_store = MEMORY;
      CREATE TABLE orders (order_id INTEGER PRIMARY KEY, customer_id INTEGER, email TEXT,
                           region TEXT, seq INTEGER, status TEXT, amount INTEGER,
                           created_at INTEGER);
      BEGIN)"));
  std::ranges::sort(rows, {}, &Order::order_id);
  ARROW_RETURN_NOT_OK(orders.Insert(rows));
  // The last transaction stays open, which saves each query from starting one.
  ARROW_RETURN_NOT_OK(orders.Execute(R"(
      CREATE UNIQUE INDEX by_email ON orders (email);
      CREATE UNIQUE INDEX by_region_seq ON orders (region, seq);
      CREATE INDEX by_customer ON orders (customer_id);
      ANALYZE;
      COMMIT;
      BEGIN)"));
  return orders;
}

arrow::Result<SqliteOrders::Statement> SqliteOrders::Prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  // A length that counts the final NUL saves SQLite a copy.
  ARROW_RETURN_NOT_OK(Check(sqlite3_prepare_v2(
      database_.get(), sql.c_str(), static_cast<int>(sql.size() + 1), &statement, nullptr)));
  return Statement(statement, &sqlite3_finalize);
}

arrow::Result<uint64_t> SqliteOrders::Read(const Statement& query,
                                           std::span<const Probe> parameters) const {
  sqlite3_stmt* statement = query.get();
  int position = 0;
  for (const Probe& parameter : parameters) {
    if (const auto* number = std::get_if<int64_t>(&parameter)) {
      sqlite3_bind_int64(statement, ++position, *number);
    } else {
      BindText(statement, ++position, std::get<std::string>(parameter));
    }
  }
  uint64_t sum = 0;
  int code = sqlite3_step(statement);
  if (code == SQLITE_DONE) return Invalid("no row was found");
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
    sum += Checksum({sqlite3_column_int64(statement, 0), sqlite3_column_int64(statement, 1),
                     TextAt(statement, 2), TextAt(statement, 3), sqlite3_column_int64(statement, 4),
                     TextAt(statement, 5), sqlite3_column_int64(statement, 6),
                     sqlite3_column_int64(statement, 7)});
  }
  ARROW_RETURN_NOT_OK(Check(code, SQLITE_DONE));
  sqlite3_reset(statement);
  return sum;
}

arrow::Status SqliteOrders::Check(int code, int expected) const {
  if (code == expected) return arrow::Status::OK();
  return Invalid("SQLite: {}", sqlite3_errmsg(database_.get()));
}

arrow::Status SqliteOrders::Execute(const char* script) const {
  return Check(sqlite3_exec(database_.get(), script, nullptr, nullptr, nullptr));
}

arrow::Status SqliteOrders::Insert(const std::vector<Order>& rows) const {
  ARROW_ASSIGN_OR_RAISE(auto insert, Prepare("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)"));
  sqlite3_stmt* statement = insert.get();
  for (const Order& row : rows) {
    sqlite3_bind_int64(statement, 1, row.order_id);
    sqlite3_bind_int64(statement, 2, row.customer_id);
    BindText(statement, 3, row.email);
    BindText(statement, 4, row.region);
    sqlite3_bind_int64(statement, 5, row.seq);
    BindText(statement, 6, row.status);
    sqlite3_bind_int64(statement, 7, row.cents);
    sqlite3_bind_int64(statement, 8, row.created_at);
    ARROW_RETURN_NOT_OK(Check(sqlite3_step(statement), SQLITE_DONE));
    sqlite3_reset(statement);
  }
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
