#include <atomic>
#include <thread>

#include "hayfork/hayfork.h"
#include "support/arrow_data.h"

namespace hayfork {
namespace {

int64_t OneNumber(Session& session, const std::string& sql) {
  QueryResult result = Must(session.Sql(sql));
  return Must(result.NextRow()) ? Must(result.GetInt64(0)) : -1;
}

std::shared_ptr<arrow::RecordBatch> Keys(int64_t first, int64_t count, int64_t modulus) {
  arrow::Int64Builder builder;
  for (int64_t key = first; key < first + count; ++key) Must(builder.Append(key % modulus));
  return BatchOf({{"k", Must(builder.Finish())}});
}

TEST(Threads, ReadersOfAHashIndexSeeTheirOwnVersion) {
  constexpr int64_t kKeys = 6000;
  constexpr int64_t kStep = 40;
  const auto all = Keys(0, kKeys, kKeys);
  HashIndex newest = Must(HashIndex::Build(*all->schema(), {}, {"k"},
                                           {.unique = false, .bloom_filter = true, .min_rows = 0}));
  std::mutex mutex;
  const std::jthread reader([&](const std::stop_token& stop) {
    KeyMatches matches;
    do {
      const HashIndex version = [&] {
        const std::scoped_lock lock(mutex);
        return newest;
      }();
      Must(version.FindBatch(all->columns(), &matches));
      ASSERT_EQ(std::ssize(matches.rows), version.num_rows());
      ASSERT_EQ(Must(version.Find(version.num_rows())), std::nullopt);
    } while (!stop.stop_requested());
  });
  HashIndex version = Must(HashIndex::Build(
      *all->schema(), {}, {"k"}, {.unique = false, .bloom_filter = true, .min_rows = 0}));
  for (int64_t first = 0; first < 4 * kKeys; first += kStep) {
    version = Must(version.Append(Keys(first, kStep, kKeys)));
    const std::scoped_lock lock(mutex);
    newest = version;
  }
}

TEST(Threads, AParallelBuildFindsEveryRow) {
  const auto keys = Keys(0, 50000, 20000);
  const HashIndex index =
      Must(HashIndex::Build(*keys->schema(), {{keys}}, {"k"}, {.unique = false}));
  KeyMatches matches;
  Must(index.FindBatch({keys->column(0)->Slice(0, 20000)}, &matches));
  EXPECT_EQ(matches.rows.size(), 50000U);
}

TEST(Threads, AWriterThatWaitsForItsTurnCanBeCancelled) {
  // Register reads its rows in the name's turn, which this holds until the other writer gives up.
  struct Holder final : arrow::RecordBatchReader {
    explicit Holder(Session session) : other(std::move(session)) {}
    std::shared_ptr<arrow::Schema> schema() const override { return Keys(0, 1, 1)->schema(); }
    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
      const std::jthread canceller([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::yield()) other.Cancel();
      });
      waited = other.Sql("DROP TABLE t").status();
      batch->reset();
      return arrow::Status::OK();
    }

    Session other;
    arrow::Status waited;
  };
  const Database database = Must(Database::Open());
  Holder holder(database.Connect());
  Must(database.Register("t", holder));
  EXPECT_TRUE(holder.waited.IsCancelled()) << holder.waited;
  EXPECT_EQ(OneNumber(holder.other, "SELECT count(*) FROM t"), 0);
}

TEST(Threads, NoUpdateIsLostAndNoKeyGoesMissing) {
  constexpr int kUpdates = 60;
  const Database database = Must(Database::Open());
  Session session = database.Connect();
  Must(session.Sql("CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH (FRAGMENT_ROWS = 16)"));
  Must(session.Sql("INSERT INTO t SELECT range, 0 FROM range(100)"));
  const std::jthread reader([&](const std::stop_token& stop) {
    Session own = database.Connect();
    Must(own.Sql("SET force_indexes = true"));
    for (int64_t seen = 0; !stop.stop_requested(); std::this_thread::yield()) {
      const int64_t now = OneNumber(own, "SELECT n FROM t WHERE id = 7");
      ASSERT_GE(now, seen);
      seen = now;
    }
  });
  const auto update = [&] {
    Session own = database.Connect();
    for (int i = 0; i < kUpdates; ++i) {
      Must(own.Sql("UPDATE t SET n = n + (CASE id WHEN 7 THEN 1 ELSE -1 END) WHERE id IN (7, 90)"));
      ASSERT_EQ(OneNumber(own, "SELECT sum(n) FROM t"), 0);
    }
  };
  std::jthread other(update);
  update();
  other.join();
  EXPECT_EQ(OneNumber(session, "SELECT n FROM t WHERE id = 7"), 2 * kUpdates);
}

TEST(Threads, CancelStopsAWriteAndSparesTheNextStatement) {
  Session session = Must(Database::Open()).Connect();
  Must(session.Sql("CREATE TABLE t (n BIGINT)"));
  {
    const std::jthread canceller([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        session.Cancel();
      }
    });
    const auto endless =
        session.Sql("INSERT INTO t SELECT max(hash(range) % 7) FROM range(1e15::BIGINT)");
    EXPECT_TRUE(endless.status().IsCancelled()) << endless.status().ToString();
  }
  EXPECT_EQ(OneNumber(session, "SELECT count(*) FROM t"), 0);
}

}  // namespace
}  // namespace hayfork
