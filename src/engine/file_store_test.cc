#include "core/snapshot/folder/file_store.h"

#include <filesystem>
#include <set>

#include "core/scan/matching_rows.h"
#include "core/scan/table_scan.h"
#include "engine/internals.h"
#include "sql/engine.h"
#include "support/answer.h"
#include "support/arrow_data.h"
#include "support/faulty_file_system.h"
#include "support/temporary_folder.h"
#include "support/write_parquet.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class FileStoreTest : public testing::Test {
 protected:
  FileStoreTest() { Restart(); }

  /// A new database, with nothing cached.
  void Restart() {
    session_.reset();
    database_ = Must(Database::Open(
        {.on_warning = [this](const std::string& warning) { warnings_.push_back(warning); }}));
    store().storage().ReplaceLocal(disk_);
    session_.emplace(database_->Connect());
    disk_->TakeReads();
  }

  FileStore& store() { return *Internals::EngineOf(*database_)->files; }
  std::string PathOf(int file) const { return fmt::format("{}/{:04}.parquet", root_, file); }

  /// The ids count up from `first`. Each row has 100 bytes of text.
  void Write(int file, int64_t first, int64_t rows) {
    arrow::Int64Builder ids;
    arrow::StringBuilder texts;
    for (int64_t id = first; id < first + rows; ++id) {
      Must(ids.Append(id));
      Must(texts.Append(fmt::format("{:0100}", id)));
    }
    const auto batch = BatchOf({{"id", Must(ids.Finish())}, {"text", Must(texts.Finish())}});
    Must(WriteParquet(*Must(arrow::Table::FromRecordBatches({batch})), PathOf(file),
                      {.page_rows = 100, .dictionary = false}));
  }

  void WriteIndexed(int files, int64_t rows) {
    for (int file = 0; file < files; ++file) Write(file, file * rows, rows);
    Must(Sql("ALTER TABLE {} ADD INDEX by_id LOCAL USING hash ON (id)"));
    Restart();
  }

  arrow::Result<Answer> Sql(std::string_view pattern) {
    return Ask(*session_, fmt::format(fmt::runtime(pattern), "'" + root_ + "'"));
  }

  struct Reads {
    std::set<std::string> data_files;
    int64_t data_bytes = 0;
    int64_t index_bytes = 0;
    int64_t index_requests = 0;
  };

  Reads TakeReads() {
    Reads reads;
    for (const FaultyFileSystem::RangeRead& read : disk_->TakeReads()) {
      const bool data = read.path.ends_with(".parquet");
      if (data) reads.data_files.insert(read.path);
      (data ? reads.data_bytes : reads.index_bytes) += read.length;
      reads.index_requests += data ? 0 : 1;
    }
    return reads;
  }

  std::shared_ptr<const FolderTable> Open(std::chrono::seconds trust = {}) {
    return Must(store().Open({{root_}}, trust, *store().NewContext({})));
  }

  arrow::Status ReadAll(const std::shared_ptr<const FolderTable>& table) {
    ScanPlan plan = ScanPlan::ForRows(table, RowSet({0, table->row_limit()}));
    ARROW_ASSIGN_OR_RAISE(const auto scan, Scan(std::move(plan), {0, 1}, store().NewContext({})));
    return ReadMatching(*scan).status();
  }

  const TemporaryFolder folder_;
  const std::string root_ = folder_.path() + "/t";
  const std::shared_ptr<FaultyFileSystem> disk_ = std::make_shared<FaultyFileSystem>();
  std::vector<std::string> warnings_;
  std::optional<Database> database_;
  std::optional<Session> session_;
};

TEST_F(FileStoreTest, AColdLookupReadsOnlyThePagesOfItsRow) {
  WriteIndexed(4, 5000);
  const Answer answer = Must(Sql("SELECT text FROM {} WHERE id = 12345"));
  EXPECT_THAT(answer.rows, ElementsAre(fmt::format("{:0100}", 12345)));
  const Reads reads = TakeReads();
  EXPECT_THAT(reads.data_files, ElementsAre(PathOf(2)));
  // A page of text has 10,400 bytes, and one of ids 800.
  EXPECT_LT(reads.data_bytes, 12'000);
  EXPECT_EQ(answer.stats.scans.at(0).bytes_read, reads.data_bytes + reads.index_bytes);

  Must(Sql("SELECT text FROM {} WHERE id = 12345"));
  EXPECT_THAT(disk_->TakeReads(), IsEmpty());
}

TEST_F(FileStoreTest, AMissAndADescriptionOpenNoIndexedFile) {
  WriteIndexed(4, 5000);
  EXPECT_THAT(Must(Sql("SELECT text FROM {} WHERE id = -1")).rows, IsEmpty());
  EXPECT_EQ(Must(Sql("DESCRIBE {}")).rows.size(), 2);
  EXPECT_THAT(TakeReads().data_files, IsEmpty());
}

TEST_F(FileStoreTest, ALookupCostsAsManyRequestsAmongManyFiles) {
  const auto look_up = [&](int files) {
    WriteIndexed(files, 20);
    EXPECT_THAT(Must(Sql("SELECT id FROM {} WHERE id = 25")).rows, ElementsAre("25"));
    const Reads reads = TakeReads();
    EXPECT_THAT(reads.data_files, ElementsAre(PathOf(1)));
    std::filesystem::remove_all(root_ + ".hayfork");
    return reads.index_requests;
  };
  const int64_t among_few = look_up(10);
  // A small pack comes whole with the first request.
  EXPECT_LE(look_up(1000), among_few + 4);
}

TEST_F(FileStoreTest, AScanReadsItsFilterFirst) {
  Write(0, 0, 20'000);
  EXPECT_EQ(Must(Sql("SELECT text FROM {} WHERE id = 7")).rows.size(), 1);
  EXPECT_LT(TakeReads().data_bytes, std::filesystem::file_size(PathOf(0)) / 2);
}

TEST_F(FileStoreTest, NothingIsKeptWithoutACache) {
  WriteIndexed(2, 5000);
  Must(Sql("SET cache_size = 0"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(Must(Sql("SELECT id FROM {} WHERE id = 7")).rows, ElementsAre("7"));
    EXPECT_THAT(TakeReads().data_files, ElementsAre(PathOf(0)));
  }
}

TEST_F(FileStoreTest, ATableIsOpenedAnewOnlyWhenItsListingDiffers) {
  WriteIndexed(2, 10);
  const auto first = Open();
  EXPECT_EQ(Open(), first);
  EXPECT_THAT(warnings_, IsEmpty());
  Write(2, 20, 5);
  EXPECT_EQ(Open()->live_rows(), 25);
  EXPECT_EQ(Open()->live_rows(), 25);
  EXPECT_EQ(first->live_rows(), 20);
  EXPECT_THAT(TakeReads().data_files, ElementsAre(PathOf(2)));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("1 of the 3 files")));
}

TEST_F(FileStoreTest, ATrustedListingCostsNothing) {
  constexpr std::chrono::hours kTrust(1);
  Write(0, 0, 10);
  Open(kTrust);
  Write(1, 10, 10);
  const int64_t operations = disk_->operations();
  EXPECT_EQ(Open(kTrust)->live_rows(), 10);
  EXPECT_EQ(disk_->operations(), operations);
  store().DistrustListings();
  EXPECT_EQ(Open(kTrust)->live_rows(), 20);
}

TEST_F(FileStoreTest, AFileThatChangesAfterItsListingIsNeverRead) {
  WriteIndexed(2, 10);
  const auto listed = Open();
  Write(1, 100, 11);
  EXPECT_TRUE(IsChangedFile(ReadAll(listed)));
  EXPECT_THAT(ErrorOf(ReadAll(listed)), HasSubstr(PathOf(1)));
  const auto again = Open();
  Must(ReadAll(again));
  std::filesystem::remove(PathOf(1));
  EXPECT_TRUE(IsChangedFile(ReadAll(again)));
}

TEST_F(FileStoreTest, AStatementThatMeetsAChangedFileRunsAgain) {
  WriteIndexed(2, 10);
  Must(Sql("SET trust_listing_seconds = 3600"));
  EXPECT_THAT(Must(Sql("SELECT count(*) FROM {}")).rows, ElementsAre("20"));
  Write(1, 100, 11);
  EXPECT_THAT(Must(Sql("SELECT max(id), count(*) FROM {}")).rows, ElementsAre("110 | 21"));
  std::filesystem::remove(PathOf(0));
  EXPECT_THAT(Must(Sql("SELECT id FROM {} WHERE id IN (5, 105)")).rows, ElementsAre("105"));
}

TEST_F(FileStoreTest, AFailedOperationGivesAnErrorOrTheWholeAnswer) {
  WriteIndexed(3, 10);
  Write(3, 0, 10);
  for (const char* sql :
       {"SELECT id FROM {} WHERE id IN (5, 25)", "SELECT id + 0 FROM {} WHERE id = 5 OR id = 25"}) {
    Must(Sql("SET cache_size = 0"));
    int errors = 0;
    for (int64_t n = 1;; ++n) {
      disk_->FailOperation(n);
      const arrow::Result<Answer> answer = Sql(sql);
      const bool met = disk_->has_failed();
      disk_->Heal();
      if (answer.ok()) {
        EXPECT_THAT(answer->rows, ElementsAre("5", "25", "5")) << n;
      } else {
        EXPECT_THAT(ErrorOf(answer), HasSubstr(FaultyFileSystem::kFaultMessage)) << n;
        ++errors;
      }
      if (!met) break;
    }
    EXPECT_GT(errors, 3);
  }
}

}  // namespace
}  // namespace hayfork
