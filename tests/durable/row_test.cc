// What only row tables have: keys in order, and filters that skip files.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "durable/stored_table.h"
#include "stores/row/key_ranges.h"
#include "stores/row/row_table.h"
#include "support/arrow_data.h"

namespace hayfork::durable {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(RowKeys, AreTheDocumentedBytesAndSortAsTheirColumnsDo) {
  const TableDefinition table =
      Must(DefineTable({arrow::field("a", arrow::utf8()), arrow::field("b", arrow::int32())}, {},
                       {.primary_key = {"a", "b"}}, {Store::kRow}));
  const rowstore::KeyCodec codec(table);
  const auto key = [&](std::string_view text, int64_t number) {
    std::string bytes;
    codec.AppendPart(0, text, &bytes);
    codec.AppendPart(1, WordKey(SignedWord(number)), &bytes);
    return bytes;
  };
  using std::string_literals::operator""s;
  EXPECT_EQ(key("k\0"s, 2), "\x01k\0\xFF\0\x01\x01\x80\0\0\0\0\0\0\x02"s);
  const std::vector<std::string> texts = {"", "\0"s, "\0\0"s, "\0\x01"s, "\x01", "a", "a\0"s, "ab"};
  std::string last;
  for (const std::string& text : texts) {
    for (const int64_t number : {-1, 0, 256}) {
      const std::string next = key(text, number);
      EXPECT_LT(last, next);
      EXPECT_EQ(codec.Prefix(next, 1).size(), next.size() - 9);
      last = next;
    }
  }
}

class RowFiles : public ::testing::Test {
 protected:
  static constexpr int kFiles = 24;

  /// Each file has prefixes from end to end of the table, and none that another has.
  void SetUp() override {
    Run("CREATE TABLE t (a INT, b INT, PRIMARY KEY (a, b), INDEX by_a LOCAL USING bloom_filter "
        "ON (a)) WITH (STORE = ROW, FRAGMENT_ROWS = 2)");
    for (int file = 0; file < kFiles; ++file) {
      std::vector<std::string> rows;
      rows.reserve(20);
      for (int i = 0; i < 20; ++i)
        rows.push_back(fmt::format("({}, {})", i / 2 * 100 + file, i % 2));
      Run(fmt::format("INSERT INTO t VALUES {}", fmt::join(rows, ", ")));
      const auto table = std::static_pointer_cast<const rowstore::RowTable>(folder_.table());
      rocksdb::DB& db = table->version().layout->rocks->db();
      ASSERT_TRUE(db.SetOptions({{"disable_auto_compactions", "true"}}).ok());
    }
  }

  void Run(const std::string& sql) { ASSERT_EQ(folder_.Ask(sql).status(), arrow::Status::OK()); }

  /// The rows and the files read.
  std::pair<size_t, size_t> Read(const std::string& where) {
    const Answer answer = Must(folder_.Ask("FROM t WHERE " + where));
    return {answer.rows.size(), answer.stats.scans.at(0).fragments_read};
  }

  size_t CountFiles(std::string_view ending) const {
    return std::ranges::count_if(disk_->Files(),
                                 [&](const auto& file) { return file.first.ends_with(ending); });
  }

  const std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  OpenFolder folder_ = Must(OpenFolder::On(disk_));
};

TEST_F(RowFiles, AreSkippedForAPrefixOrAKeyThatTheyLack) {
  ASSERT_EQ(folder_.table()->fragment_count(), kFiles);
  EXPECT_THAT(Read("a = 450"), ::testing::Pair(0, 0));
  EXPECT_THAT(Read("a = 405"), ::testing::Pair(2, 1));
  EXPECT_THAT(Read("a = 405 AND b > 0"), ::testing::Pair(1, 1));
  EXPECT_THAT(Read("a IN (405, 450, 507)"), ::testing::Pair(4, 2));
  EXPECT_THAT(Read("a = 405 AND b = 1"), ::testing::Pair(1, 1));
  EXPECT_THAT(Read("a = 450 AND b = 1"), ::testing::Pair(0, 0));
  EXPECT_THAT(Read("a > 440 AND a < 460"), ::testing::Pair(0, kFiles));
}

TEST_F(RowFiles, AreNotSkippedForAPrefixThatTheyOnlyDelete) {
  Run("DELETE FROM t WHERE a = 405");
  Run("DELETE FROM t WHERE a BETWEEN 500 AND 523");
  ASSERT_EQ(folder_.table()->fragment_count(), kFiles + 2);
  EXPECT_THAT(Read("a = 405"), ::testing::Pair(0, 2));
  EXPECT_THAT(Read("a = 507"), ::testing::Pair(0, 2));
}

TEST_F(RowFiles, TakeTheirFiltersWithThemWhenRocksDBMergesThem) {
  ASSERT_EQ(CountFiles(".filter"), kFiles);
  const auto table = std::static_pointer_cast<const rowstore::RowTable>(folder_.table());
  rocksdb::DB& db = table->version().layout->rocks->db();
  ASSERT_TRUE(db.CompactRange({}, nullptr, nullptr).ok());
  table->version().layout->rocks->Pause();
  EXPECT_LT(CountFiles(".sst"), kFiles);
  EXPECT_EQ(CountFiles(".filter"), CountFiles(".sst"));
  EXPECT_THAT(Read("a = 450"), ::testing::Pair(0, 0));
  EXPECT_EQ(folder_.Check(), arrow::Status::OK());
}

TEST_F(RowFiles, SurviveAMergeWhileTheVersionThatCompactMadeIsOpen) {
  Run("ALTER TABLE t COMPACT");
  const auto table = std::static_pointer_cast<const rowstore::RowTable>(folder_.table());
  Run("INSERT INTO t VALUES (450, 0)");
  ASSERT_TRUE(table->version().layout->rocks->db().CompactRange({}, nullptr, nullptr).ok());
  EXPECT_EQ(Read("true").first, 20 * kFiles + 1);
}

TEST(RowResults, KeepTheirRowsAndOutliveTheDatabase) {
  const auto disk = std::make_shared<SimulatedDisk>();
  std::vector<QueryResult> results;
  {
    OpenFolder folder = Must(OpenFolder::On(disk));
    ASSERT_TRUE(folder.Run(Create(Store::kRow)).ok());
    ASSERT_TRUE(folder.Run(Upsert(0, 20, 1)).ok());
    ASSERT_TRUE(folder.Run(Upsert(1, 1, 2)).ok());
    ASSERT_TRUE(folder.Ask("UPSERT INTO t VALUES (2, 3, repeat('x', 5000))").ok());
    Session session = folder.database().Connect();
    PreparedStatement lookup = Must(session.Prepare("SELECT note FROM t WHERE id = ?"));
    for (const int id : {0, 1, 2}) results.push_back(Must(lookup.Execute({id})));
  }
  const auto files = disk->Files();
  std::vector<std::string> notes;
  for (QueryResult& result : results) {
    ASSERT_TRUE(Must(result.NextRow()));
    notes.emplace_back(Must(result.GetString(0)));
  }
  EXPECT_THAT(notes, ElementsAre(NoteOf(1), NoteOf(2), std::string(5000, 'x')));
  results.clear();
  EXPECT_EQ(disk->Files(), files);
}

TEST(RowFolders, OpenAndAnswerOnAFullDisk) {
  const auto disk = std::make_shared<SimulatedDisk>();
  {
    OpenFolder folder = Must(OpenFolder::On(disk));
    ASSERT_TRUE(folder.Run(Create(Store::kRow)).ok());
    ASSERT_TRUE(folder.Run(Upsert(0, 3, 1)).ok());
  }
  disk->LeaveRoom(0);
  OpenFolder folder = Must(OpenFolder::On(disk));
  EXPECT_THAT(folder.Run(Delete(0, 1)).message(), HasSubstr("No space left"));
  EXPECT_EQ(Must(folder.Read()), Upsert(0, 3, 1).After({}));
}

}  // namespace
}  // namespace hayfork::durable
