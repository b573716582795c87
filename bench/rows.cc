// Reads of a row table, beside the RocksDB that it lies in.

#include <filesystem>
#include <random>

#include "benchmarks.h"
#include "core/base/error.h"
#include "engine/internals.h"
#include "measure.h"
#include "sql/engine.h"
#include "stores/row/row_table.h"

namespace hayfork::bench {
namespace {

constexpr int kRowRounds = 21;
constexpr int64_t kReadsInRound = 20000;
constexpr int64_t kScansInRound = 200;
constexpr int64_t kOverlappingFiles = 25;
constexpr int64_t kRowsInPrefix = 10;

class RowBench {
 public:
  RowBench(Database database, int64_t rows)
      : database_(std::move(database)),
        session_(database_.Connect()),
        prefixes_(std::max(rows / kRowsInPrefix, kOverlappingFiles)) {}

  /// Users are even numbers. Each load spans them all, and RocksDB is kept from merging the loads.
  arrow::Status Load(const std::string& name, std::string_view filter) {
    ARROW_RETURN_NOT_OK(session_.Sql(
        fmt::format("CREATE TABLE {} (user_id BIGINT, seq BIGINT, amount BIGINT, status INTEGER, "
                    "email VARCHAR, "
                    "{} PRIMARY KEY (user_id, seq)) WITH (STORE = ROW, FRAGMENT_ROWS = 2)",
                    name, filter)));
    for (int64_t file = 0; file < kOverlappingFiles; ++file) {
      ARROW_RETURN_NOT_OK(session_.Sql(fmt::format(
          "INSERT INTO {} SELECT 2 * u, s, u * 31 + s, s % 5, 'user' || (u * 7919 + s) || "
          "'@example.com' FROM range({}, {}, {}) a(u), range({}) b(s) ORDER BY u, s",
          name, file, prefixes_, kOverlappingFiles, kRowsInPrefix)));
      ARROW_RETURN_NOT_OK(rowstore::FromRocks(
          Version(name).layout->rocks->db().SetOptions({{"disable_auto_compactions", "true"}})));
    }
    return arrow::Status::OK();
  }

  arrow::Status ScanAbsentPrefixes() {
    std::vector<int64_t> users(kScansInRound);
    // Of the files that each table had, and that its scans opened.
    std::map<std::string, std::pair<double, double>> files;
    const auto scan = [&](const std::string& name) -> arrow::Result<uint64_t> {
      uint64_t rows = 0;
      for (const int64_t user : users) {
        ARROW_ASSIGN_OR_RAISE(QueryResult result,
                              session_.Sql(fmt::format("FROM {} WHERE user_id = ?", name), {user}));
        ARROW_ASSIGN_OR_RAISE(const auto found, result.ToArrow());
        rows += found->num_rows();
        const ScanStats stats = result.stats().scans.at(0);
        if (stats.fragments < kOverlappingFiles) return Invalid("the loads were merged");
        files[name].first += static_cast<double>(stats.fragments);
        files[name].second += static_cast<double>(stats.fragments_read);
      }
      return rows;
    };
    const auto draw = [&] { std::ranges::generate(users, [&] { return DrawUser() + 1; }); };
    ARROW_RETURN_NOT_OK(Run({.measure = "prefix_time",
                             .rounds = kRowRounds,
                             .operations = kScansInRound,
                             .prepare = draw,
                             .contenders = {{"Hayfork", [&] { return scan("t"); }},
                                            {"No filter", [&] { return scan("plain"); }}}}));
    Report("prefix_files", "Hayfork", files["t"].second / files["t"].first);
    Report("prefix_files", "No filter", files["plain"].second / files["plain"].first);
    return arrow::Status::OK();
  }

  /// Each contender draws its own keys, or the second would find the first's blocks in the cache.
  arrow::Status ReadPoints() {
    ARROW_RETURN_NOT_OK(session_.Sql("DROP TABLE plain"));
    ARROW_RETURN_NOT_OK(session_.Sql("ALTER TABLE t COMPACT"));
    ARROW_ASSIGN_OR_RAISE(PreparedStatement select,
                          session_.Prepare("SELECT * FROM t WHERE user_id = ? AND seq = ?"));
    const rowstore::RowVersion version = Version("t");
    std::vector<std::pair<int64_t, int64_t>> keys(kReadsInRound);
    std::vector<std::string> encoded(kReadsInRound);
    const auto draw = [&] {
      for (auto& key : keys) key = {DrawUser(), random_() % kRowsInPrefix};
      for (std::string& key : encoded) {
        key.clear();
        version.layout->keys.AppendPart(0, WordKey(SignedWord(DrawUser())), &key);
        version.layout->keys.AppendPart(1, WordKey(kSignBit + random_() % kRowsInPrefix), &key);
      }
    };
    const auto ours = [&]() -> arrow::Result<uint64_t> {
      uint64_t right = 0;
      for (const auto& [user, seq] : keys) {
        ARROW_ASSIGN_OR_RAISE(QueryResult result, select.Execute({user, seq}));
        ARROW_RETURN_NOT_OK(result.NextRow());
        ARROW_ASSIGN_OR_RAISE(const int64_t amount, result.GetInt64(2));
        ARROW_ASSIGN_OR_RAISE(const std::string_view email, result.GetString(4));
        right += amount == user / 2 * 31 + seq && email.ends_with(".com") ? 1 : 0;
      }
      return right;
    };
    const auto bare = [&]() -> arrow::Result<uint64_t> {
      rocksdb::DB& db = version.layout->rocks->db();
      const rocksdb::ReadOptions options;
      uint64_t right = 0;
      for (const std::string& key : encoded) {
        rocksdb::PinnableSlice value;
        ARROW_RETURN_NOT_OK(
            rowstore::FromRocks(db.Get(options, db.DefaultColumnFamily(), key, &value)));
        right += value.ends_with(".com") ? 1 : 0;
      }
      return right;
    };
    return Run({.measure = "row_point",
                .rounds = kRowRounds,
                .operations = kReadsInRound,
                .prepare = draw,
                .contenders = {{"Hayfork", ours}, {"RocksDB Get", bare}}});
  }

 private:
  int64_t DrawUser() { return 2 * static_cast<int64_t>(random_() % prefixes_); }

  rowstore::RowVersion Version(const std::string& name) const {
    const auto catalog = Internals::EngineOf(database_)->catalog.Pin();
    return static_cast<const rowstore::RowTable&>(*catalog->Find({.name = name})->table())
        .version();
  }

  const Database database_;
  Session session_;
  const int64_t prefixes_;
  std::mt19937_64 random_{1};
};

}  // namespace

arrow::Status RunRows(const std::string& folder, int64_t rows) {
  std::filesystem::remove_all(folder);
  {
    ARROW_ASSIGN_OR_RAISE(Database database, Database::Open({.path = folder}));
    RowBench bench(std::move(database), rows);
    ARROW_RETURN_NOT_OK(bench.Load("t", "INDEX by_user LOCAL USING bloom_filter ON (user_id),"));
    ARROW_RETURN_NOT_OK(bench.Load("plain", ""));
    ARROW_RETURN_NOT_OK(bench.ScanAbsentPrefixes());
    ARROW_RETURN_NOT_OK(bench.ReadPoints());
  }
  std::filesystem::remove_all(folder);
  return arrow::Status::OK();
}

}  // namespace hayfork::bench
