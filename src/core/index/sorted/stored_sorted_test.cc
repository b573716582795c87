#include <filesystem>
#include <random>

#include "core/index/entry.h"
#include "core/storage/disk.h"
#include "support/packed_table.h"

namespace hayfork {
namespace {

Predicate WordIs(int column, Comparison comparison, int64_t value) {
  return Predicate::Compare({column}, comparison, WordKey(SignedWord(value)));
}

Predicate WordWithin(int column, int64_t low, int64_t high) {
  return Predicate::And(
      {WordIs(column, Comparison::kGreaterEqual, low), WordIs(column, Comparison::kLess, high)});
}

/// Expects that the indexes "user" and "trace" find exactly the rows that match.
void ExpectExactEntries(PackedTable& table) {
  const PackedSnapshot snapshot = table.Open();
  std::vector<Key> every_third;
  for (int64_t user = 0; user < 1100; user += 3) every_third.push_back(WordKey(SignedWord(user)));
  for (const Predicate& predicate : {WordWithin(2, 100, 130), WordIs(2, Comparison::kGreater, 990),
                                     WordIs(2, Comparison::kLessEqual, 0), WordWithin(2, 5, 5),
                                     Predicate::IsNull({2}), Predicate::In({2}, every_third)}) {
    EXPECT_EQ(table.Select(snapshot, "user", predicate), table.Scan(snapshot, 2, predicate));
  }
  for (const Predicate& predicate : {Predicate::In({1}, {TraceOf(3), TraceOf(333), "", "z"}),
                                     Predicate::Compare({1}, Comparison::kLess, "1")}) {
    EXPECT_EQ(table.Select(snapshot, "trace", predicate), table.Scan(snapshot, 1, predicate));
  }
  EXPECT_THAT(table.Verify(), testing::IsEmpty());
  EXPECT_THAT(table.warnings, testing::IsEmpty());
}

TEST(ByteStrings, SortAsStringsDo) {
  std::mt19937 random(1);
  ByteStrings list;
  std::vector<std::string> expected(2000);
  for (std::string& tuple : expected) {
    for (int part = 0; part < 3; ++part) {
      AppendPart(
          std::string(random() % 3 * 40, 'x') + std::string(random() % 10, "\0\xFF"[random() % 2]),
          &tuple);
    }
    list.Add(tuple);
  }
  std::ranges::sort(expected);
  const ByteStrings sorted = list.Sorted();
  for (size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(sorted[i], expected[i]) << i;
}

TEST(StoredSorted, SpillsMergesAndForgetsErasedKeys) {
  PackedTable table;
  table.options.memory_bytes = 1 << 20;
  table.Add("user", "sorted", {"user"});
  table.Add("trace", "sorted", {"trace", "n"});
  for (int64_t i = 0; i < 4; ++i) {
    table.data.Put(std::to_string(i), LogRows(i * 3000, 3000));
    table.Update();
  }
  ExpectExactEntries(table);

  // A key's second group of eight bytes is stored whole.
  const auto is_stored = [&] {
    return std::ranges::any_of(table.Stored(), [](const std::string& path) {
      return Must(ReadDiskFile(*LocalDisk(), path)).find(TraceOf(4000).substr(8)) !=
             std::string::npos;
    });
  };
  EXPECT_TRUE(is_stored());
  table.data.Remove("1");
  ExpectExactEntries(table);
  table.options.purge = true;
  table.Update();
  EXPECT_FALSE(is_stored());
  ExpectExactEntries(table);
}

TEST(StoredSorted, CountsBeforeItReads) {
  PackedTable table;
  table.Add("n", "sorted", {"n"}, 10000);
  table.Add("hashed_n", "hash", {"n"}, 10000);
  table.Add("hashed_user", "hash", {"user"}, 10000);
  table.data.Put("a", LogRows(0, 130'000), 50'000);
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  EXPECT_LT(snapshot.indexes.at("n").bytes, 4 * 130'000);

  const int64_t before = table.counters.bytes_read;
  EXPECT_EQ(snapshot.indexes.at("n").index->distinct_keys(), 130'000);
  EXPECT_NEAR(*snapshot.indexes.at("hashed_n").index->distinct_keys(), 130'000, 13'000);
  EXPECT_NEAR(*snapshot.indexes.at("hashed_user").index->distinct_keys(), 1000, 500);
  EXPECT_EQ(table.counters.bytes_read, before);
  EXPECT_FALSE(
      Must(table.Probe(snapshot, "n", WordWithin(0, 10, 120'000), {.max_rows = 65536})).rows);
  EXPECT_LT(table.counters.bytes_read - before, 20'000);

  table.ForgetCached();
  const int64_t requests = table.counters.requests;
  EXPECT_EQ(table.Select(snapshot, "n", WordWithin(0, 70'000, 70'600)), RowSet({70'000, 70'600}));
  EXPECT_LE(table.counters.requests - requests, 2);

  for (const bool backwards : {false, true}) {
    TupleRange range{{}, {kNullTag}};
    AppendPart(WordKey(SignedWord(1000)), &range.low);
    IndexWalk walk;
    Must(snapshot.indexes.at("n").index->Walk(range, backwards, &table.context, &walk));
    ASSERT_EQ(walk.cursors.size(), 1);
    EntryCursor& cursor = *walk.cursors.front();
    for (RowId i = 0; i < 129'000; ++i, Must(cursor.Advance())) {
      ASSERT_EQ(cursor.row, backwards ? 129'999 - i : 1000 + i);
    }
    EXPECT_EQ(cursor.state, EntryCursor::kAtEnd);
  }
}

// The fixture is never made again. If this fails, a change has broken the indexes that users have.
TEST(StoredSorted, ReadsAndMergesItsFirstFormat) {
  PackedTable table;
  table.data.Put("a", FixtureRows(0, 300), 250, 1);
  table.data.Put("b/c", FixtureRows(300, 400), 250, 2);
  std::filesystem::copy("tests/fixtures/pack-format-1-sorted", table.location.folder);
  ExpectExactEntries(table);
  table.data.Put("d", FixtureRows(700, 600));
  table.options.purge = true;
  EXPECT_EQ(table.Update().files_indexed, 1);
  ExpectExactEntries(table);
}

}  // namespace
}  // namespace hayfork
