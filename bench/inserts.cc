// Single-row inserts, each on disk before the next begins.

#include <filesystem>
#include <memory>

#include <arrow/api.h>
#include <sqlite3.h>

#include "benchmarks.h"
#include "core/base/error.h"
#include "hayfork/database.h"
#include "measure.h"

namespace hayfork::bench {
namespace {

constexpr int kInsertRounds = 21;
/// In all, enough to take in each store's checkpoints and flushes.
constexpr int64_t kInsertsInRound = 2000;
constexpr const char* kInsert = "INSERT INTO t VALUES (?, ?, ?)";
constexpr const char* kTotal = "SELECT count(*) + sum(n)::BIGINT FROM t";

int64_t KeyOfInsert(int64_t i) {
  return static_cast<int64_t>(static_cast<uint64_t>(i) * 0x9E3779B97F4A7C15 >> 2);
}

std::string TextOfInsert(int64_t i) { return fmt::format("customer-{}@example.com", i); }

class SqliteInserts {
 public:
  arrow::Status Open(const std::string& path) {
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(path.c_str(), &opened,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    ARROW_RETURN_NOT_OK(Expect(code, SQLITE_OK));
    ARROW_RETURN_NOT_OK(
        Expect(sqlite3_exec(opened,
                            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                            "PRAGMA synchronous = FULL;"
                            "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, s TEXT)",
                            nullptr, nullptr, nullptr),
               SQLITE_OK));
    sqlite3_stmt* prepared = nullptr;
    const int outcome = sqlite3_prepare_v2(opened, kInsert, -1, &prepared, nullptr);
    insert_.reset(prepared);
    return Expect(outcome, SQLITE_OK);
  }

  arrow::Result<uint64_t> Insert(int64_t first) {
    uint64_t rows = 0;
    for (int64_t i = first; i < first + kInsertsInRound; ++i) {
      const std::string text = TextOfInsert(i);
      sqlite3_bind_int64(insert_.get(), 1, KeyOfInsert(i));
      sqlite3_bind_int64(insert_.get(), 2, i);
      sqlite3_bind_text(insert_.get(), 3, text.data(), static_cast<int>(text.size()), nullptr);
      ARROW_RETURN_NOT_OK(Expect(sqlite3_step(insert_.get()), SQLITE_DONE));
      sqlite3_reset(insert_.get());
      rows += sqlite3_changes(database_.get());
    }
    return rows;
  }

 private:
  arrow::Status Expect(int code, int wanted) const {
    if (code == wanted) return arrow::Status::OK();
    return Invalid("SQLite: {}", sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, &sqlite3_close};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> insert_{nullptr, &sqlite3_finalize};
};

arrow::Status RaceInserts(const std::string& folder, std::string_view store) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  SqliteInserts sqlite;
  ARROW_RETURN_NOT_OK(sqlite.Open(folder + "/sqlite.db"));
  ARROW_ASSIGN_OR_RAISE(const Database database, Database::Open({.path = folder + "/hayfork"}));
  Session session = database.Connect();
  ARROW_RETURN_NOT_OK(session.Sql(fmt::format(
      "CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT, s VARCHAR) WITH (STORE = {})", store)));
  ARROW_ASSIGN_OR_RAISE(PreparedStatement insert, session.Prepare(kInsert));

  int64_t first = -kInsertsInRound;
  const auto ours = [&]() -> arrow::Result<uint64_t> {
    uint64_t rows = 0;
    for (int64_t i = first; i < first + kInsertsInRound; ++i) {
      ARROW_ASSIGN_OR_RAISE(const QueryResult result,
                            insert.Execute({KeyOfInsert(i), i, TextOfInsert(i)}));
      rows += result.rows_changed();
    }
    return rows;
  };
  ARROW_RETURN_NOT_OK(
      Run({.measure = fmt::format("insert_{}", store),
           .rounds = kInsertRounds,
           .operations = kInsertsInRound,
           .prepare = [&] { first += kInsertsInRound; },
           .contenders = {{"Hayfork", ours}, {"SQLite", [&] { return sqlite.Insert(first); }}}}));

  const int64_t count = first + kInsertsInRound;
  ARROW_ASSIGN_OR_RAISE(QueryResult total, session.Sql(kTotal));
  ARROW_ASSIGN_OR_RAISE(const auto table, total.ToArrow());
  ARROW_ASSIGN_OR_RAISE(const auto sum, table->column(0)->GetScalar(0));
  if (sum->ToString() == std::to_string(count * (count + 1) / 2)) return arrow::Status::OK();
  return Invalid("the {} table does not hold the rows that were inserted", store);
}

}  // namespace

arrow::Status RunInserts(const std::string& folder) {
  for (const std::string_view store : {"column", "row"}) {
    ARROW_RETURN_NOT_OK(RaceInserts(folder, store));
  }
  std::filesystem::remove_all(folder);
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
