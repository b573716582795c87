// The stored form of each kind, by what it answers.

#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>

#include "support/indexed_column.h"
#include "support/packed_table.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Key NumberKey(int64_t number) { return WordKey(SignedWord(number)); }

/// A column "x" of `value(row)`.
template <typename Value>
std::shared_ptr<arrow::RecordBatch> NumberRows(int64_t count, Value value) {
  arrow::Int64Builder numbers;
  for (int64_t row = 0; row < count; ++row) Must(numbers.Append(value(row)));
  return BatchOf({{"x", Must(numbers.Finish())}});
}

TEST(StoredHash, FindsManyKeysInFewRequests) {
  PackedTable table;
  // More than one segment.
  table.data.Put("a", NumberRows(600'000, [](int64_t row) { return 2 * row; }), 100'000);
  table.Add("x", "hash", {"x"});
  table.Update();
  std::vector<Key> keys;
  RowSet expected;
  for (int64_t i = 0; i < 100'000; ++i) {
    keys.push_back(NumberKey(7 * i));
    if (i % 2 == 0) expected.Add({7 * i / 2, 7 * i / 2 + 1});
  }
  const PackedSnapshot snapshot = table.Open();
  table.storage->PretendRemote();
  table.storage->TakeReads();
  const RowSet found = table.Select(snapshot, "x", Predicate::In({0}, keys));
  EXPECT_EQ(found.Intersect(expected), expected);
  EXPECT_LT(found.CountRows(), expected.CountRows() + 10);
  EXPECT_LE(table.storage->TakeReads().size(), 4);

  for (int64_t row = 0; row < 600'000; row += 9973) {
    table.ForgetCached();
    EXPECT_EQ(table.Select(snapshot, "x", Predicate::In({0}, {NumberKey(2 * row)})),
              RowSet({row, row + 1}));
    const auto reads = table.storage->TakeReads();
    EXPECT_EQ(reads.front().operation, reads.back().operation);
  }
  EXPECT_LT(snapshot.indexes.at("x").bytes, 600'000 * 6);
  EXPECT_THAT(table.Verify(), IsEmpty());
}

TEST(StoredHash, HoldsAKeyThatHasMostRows) {
  PackedTable table;
  table.data.Put("a", NumberRows(50'000, [](int64_t row) { return row % 10 == 0 ? row : 5; }));
  table.Add("x", "hash", {"x"});
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  const Predicate five = Predicate::In({0}, {NumberKey(5)});
  table.storage->TakeReads();
  EXPECT_THAT(Must(table.Probe(snapshot, "x", five, {.max_rows = 100})).reason,
              HasSubstr("a scan is quicker"));
  EXPECT_EQ(table.storage->TakeReads().size(), 1);
  EXPECT_FALSE(Must(table.Probe(snapshot, "x", five, {.max_rows = 44'999})).rows);
  EXPECT_EQ(Must(table.Probe(snapshot, "x", five, {.max_rows = 45'000})).rows,
            table.Scan(snapshot, 0, five));
  EXPECT_EQ(table.Select(snapshot, "x", Predicate::In({0}, {NumberKey(70)})), RowSet({70, 71}));
}

TEST(StoredHash, KeepsTheColumnsOfAKeyApart) {
  PackedTable table;
  table.data.Put("a", BatchOf({{"p", ArrayOf(arrow::utf8(), R"(["ab", "a", null, "ab"])")},
                               {"q", ArrayOf(arrow::utf8(), R"(["c", "bc", "c", "c"])")}}));
  table.Add("pq", "hash", {"p", "q"});
  table.Update();
  const Predicate key = Predicate::And({Predicate::In({0}, {"ab"}), Predicate::In({1}, {"c"})});
  EXPECT_THAT(table.Select(table.Open(), "pq", key).ranges(),
              ElementsAre(RowRange{0, 1}, RowRange{3, 4}));
}

TEST(StoredBloom, KeepsItsRateAndReadsAFewRows) {
  PackedTable table;
  table.data.Put("a", NumberRows(100'000, [](int64_t row) { return row; }), 25'000);
  table.Add("x", "bloom_filter", {"x"}, 500, {{"false_positive_probability", "0.01"}});
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  const int64_t before = table.counters.bytes_read;
  int64_t passed = table.Select(snapshot, "x", Predicate::In({0}, {NumberKey(-1)})).CountRows();
  EXPECT_LT(table.counters.bytes_read - before, snapshot.indexes.at("x").bytes / 5);
  for (int64_t key = -200; key < -1; ++key) {
    passed += table.Select(snapshot, "x", Predicate::In({0}, {NumberKey(key)})).CountRows();
  }
  EXPECT_GT(passed, 0);
  // 400 fragments, and three standard deviations.
  EXPECT_LE(passed, 460 * 500);
}

TEST(StoredNgram, FindsTextInValuesLargerThanItsMemory) {
  std::mt19937_64 random(1);
  std::string text;
  while (text.size() < 100'000) text += fmt::format("É{:x}", random());
  PackedTable table;
  table.data.Put("a", BatchOf({{"x", TextArray({"first", text, "last"})}}));
  table.Add("x", "bloom_ngram_filter", {"x"});
  table.options.memory_bytes = 256 << 10;
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  for (size_t at = 0; at + 200 < text.size(); at += 150) {
    ASSERT_EQ(table.Select(snapshot, "x", Predicate::Contains({0}, text.substr(at, 200), false)),
              RowSet({0, 3}));
  }
  EXPECT_EQ(table.Select(snapshot, "x", Predicate::Contains({0}, "LAST", true)), RowSet({0, 3}));
  EXPECT_EQ(table.Select(snapshot, "x", Predicate::Contains({0}, "not in it", true)), RowSet());
  table.options.memory_bytes = 1 << 30;
  EXPECT_THAT(table.Verify(), IsEmpty());
}

TEST(StoredNgram, SizesEachFilterForItsOwnText) {
  // Runs of fragments full of ids, between fragments of other text.
  std::vector<std::string> texts;
  for (int64_t row = 0; row < 12'000; ++row) {
    const int64_t fragment = row / 1000;
    texts.push_back(fragment == 4 ? "Nothing new" : "ID " + RequestOf(row));
    if (fragment == 8) texts.back() += TraceOf(4 * row) + TraceOf(-4 * row);
  }
  PackedTable table;
  table.data.Put("a", BatchOf({{"x", TextArray(texts)}}), 12'000);
  table.Add("x", "bloom_ngram_filter", {"x"}, 1000);
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  int64_t in_vain = 0;
  for (int64_t row = 0; row < 12'000; row += 37) {
    const RowSet found =
        table.Select(snapshot, "x", Predicate::Contains({0}, texts[row].substr(0, 16), true));
    ASSERT_EQ(found.Intersect(RowSet({row, row + 1})).CountRows(), 1) << row;
    in_vain += found.CountRows() / 1000 - 1;
  }
  EXPECT_LE(in_vain, 1);
  EXPECT_THAT(table.Verify(), IsEmpty());
}

TEST(StoredMinMax, ReadsOneBlockOfOrderedData) {
  PackedTable table;
  table.data.Put("a", NumberRows(10'000, [](int64_t row) { return row; }));
  table.Add("x", "min_max", {"x"}, 2);
  table.Update();
  const PackedSnapshot snapshot = table.Open();
  const int64_t before = table.counters.bytes_read;
  EXPECT_EQ(
      table.Select(snapshot, "x", Predicate::Compare({0}, Comparison::kGreater, NumberKey(9990))),
      RowSet({9990, 10'000}));
  EXPECT_LT(table.counters.bytes_read - before, snapshot.indexes.at("x").bytes / 15);
}

/// Random changes to a column of text under every kind, and random probes between them.
class PackStory {
 public:
  explicit PackStory(uint64_t seed) : random_(seed) {
    table_.data.batch_rows = 1 + Below(40);
    table_.options.commit_bytes = 1 + Below(20'000);
    table_.options.memory_bytes = Below(3) == 0 ? 1 : 1 << 30;
    table_.options.grace_period = std::chrono::milliseconds(Below(3));
    PutFile();
  }

  void Step() {
    const std::vector<FileInfo> files = table_.data.List();
    const std::string some = files[Below(files.size())].path.substr(MadeUpFiles::kRoot.size() + 1);
    const std::string kind = kKinds[Below(std::size(kKinds))];
    const int64_t choice = Below(12);
    ++table_.now_ms;
    if (choice < 4) {
      PutFile();
    } else if (choice == 4 && files.size() > 1) {
      table_.data.Remove(some);
    } else if (choice == 5) {
      table_.data.Touch(some);
    } else if (choice < 9) {
      if (choice == 6 || !kinds_.contains(kind)) Renew(kind);
    } else if (!kinds_.empty()) {
      table_.Update();
      for (const auto& [name, index] : table_.Open().indexes) {
        EXPECT_EQ(index.files, std::ssize(files)) << name;
      }
      EXPECT_THAT(table_.Verify(), IsEmpty());
    }
    if (!kinds_.empty()) ProbeAll();
    EXPECT_THAT(table_.warnings, IsEmpty());
  }

 private:
  static constexpr const char* kKinds[] = {"hash", "bloom_filter", "bloom_ngram_filter", "min_max"};

  int64_t Below(size_t limit) { return static_cast<int64_t>(random_() % limit); }

  std::string Text() {
    static const std::string kPieces[] = {
        "a", "B", "İ", "\xFF", {"\0", 1}, "log", std::string(70, 'z')};
    std::string text;
    for (int64_t left = Below(5); left > 0; --left) text += kPieces[Below(std::size(kPieces))];
    return text;
  }

  void PutFile() {
    arrow::StringBuilder texts;
    std::string text = Text();
    for (int64_t left = Below(4) == 0 ? Below(3) : Below(150); left > 0; --left) {
      if (Below(3) > 0) text = Text();
      Must(Below(8) == 0 ? texts.AppendNull() : texts.Append(text));
    }
    table_.data.Put(std::to_string(Below(12)), BatchOf({{"x", Must(texts.Finish())}}),
                    1 + Below(90));
  }

  void Renew(const std::string& kind) {
    if (!kinds_.insert(kind).second) Must(DropIndex(table_.location, kind, table_.context));
    IndexParameters parameters;
    if (kind == "bloom_ngram_filter" && Below(2) == 0) {
      parameters = {{"ngram_size", std::to_string(3 + Below(6))}, {"case_sensitive", "true"}};
    }
    table_.Add(kind, kind, {"x"}, 1 + Below(Below(2) == 0 ? 3 : 60), parameters);
  }

  Predicate Condition() {
    switch (Below(5)) {
      case 0:
        return Predicate::Compare({0}, static_cast<Comparison>(Below(6)), Text());
      case 1:
        return Below(2) == 0 ? Predicate::IsNull({0}) : Predicate::In({0}, {Text()});
      case 2:
        return Predicate::Contains({0}, Text(), Below(2) == 0);
      default:
        return Predicate::In({0}, {Text(), Text()});
    }
  }

  void ProbeAll() {
    std::vector<FileInfo> files = table_.data.List();
    if (Below(3) == 0) {
      std::ranges::shuffle(files, random_);
      files.resize(1 + Below(files.size()));
    }
    table_.storage->PretendRemote(Below(4) == 0);
    const PackedSnapshot snapshot = table_.Open(files);
    for (int i = 0; i < 4; ++i) {
      const Predicate predicate = i == 0 ? Predicate::And({Condition(), Condition()}) : Condition();
      const RowSet matches = table_.Scan(snapshot, 0, predicate);
      for (const std::string& kind : kinds_) {
        EXPECT_EQ(table_.Select(snapshot, kind, predicate).Intersect(matches), matches) << kind;
      }
    }
  }

  std::mt19937_64 random_;
  PackedTable table_;
  std::set<std::string> kinds_;
};

TEST(PackedIndex, LosesNoRowWhateverHappens) {
  // Each --gtest_repeat goes on to new stories.
  static int seed = 0;
  for (const int end = seed + 4; seed < end && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("story {}", seed));
    std::optional<ScopedConstantHash> constant;
    if (seed % 4 == 3) constant.emplace();
    PackStory story(seed);
    for (int step = 0; step < 60; ++step) story.Step();
  }
}

}  // namespace
}  // namespace hayfork
