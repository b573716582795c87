// What only column tables do: portions, packs, the log and compaction.

#include <gmock/gmock.h>

#include "durable/stored_table.h"
#include "engine/internals.h"
#include "sql/engine.h"
#include "stores/column/column_table.h"
#include "support/arrow_data.h"

namespace hayfork::durable {
namespace {

using ::testing::HasSubstr;

class Column : public ::testing::Test {
 protected:
  void SetUp() override { Run(Create(Store::kColumn)); }

  void Run(const Step& step) {
    ASSERT_EQ(folder_->Run(step), arrow::Status::OK());
    step.effect(model_);
  }

  int64_t Count(std::string_view ending) const {
    return std::ranges::count_if(disk_->Files(),
                                 [&](const auto& file) { return file.first.ends_with(ending); });
  }

  WriteContext Context() const {
    return {Internals::EngineOf(folder_->database())->files->NewContext({})};
  }

  const std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  std::optional<OpenFolder> folder_ = Must(OpenFolder::On(disk_));
  Contents model_;
};

TEST_F(Column, SmallWritesGoToTheLogAtOneSyncEach) {
  const int64_t syncs = disk_->file_syncs();
  for (int id = 0; id < 7; ++id) Run(Upsert(id, 1, 1));
  EXPECT_EQ(Count(".parquet"), 0);
  EXPECT_EQ(disk_->file_syncs() - syncs, 7);
  Run(Upsert(7, 1, 1));
  EXPECT_EQ(Count(".parquet"), 1);
  EXPECT_EQ(Count(".pack"), 1);
}

TEST_F(Column, PortionsAndPacksStayFew) {
  for (int i = 0; i < 200; ++i) Run(Upsert(8 * i, 8, i));
  EXPECT_LE(Count(".parquet"), 20);
  EXPECT_LE(Count(".pack"), 7);
  EXPECT_EQ(Must(folder_->Read()), model_);
  Run(Compact());
  EXPECT_EQ(Count(".pack"), 1);
}

TEST_F(Column, AKeyCheckReadsNoPortionAndOnePack) {
  Run(Upsert(0, 5000, 1));
  Run(Compact());
  ASSERT_GE(Count(".parquet"), 15);
  const WriteContext context = Context();
  context.io->cache.SetBudget(0);
  const WritableTablePtr table = folder_->table();
  const auto writer = table->BeginWrite(context);
  const auto row = Must(Must(folder_->database().Connect().Sql(
                                 "SELECT 9999::BIGINT AS id, 1::BIGINT AS n, '' AS note"))
                            .ToArrow());
  ASSERT_TRUE(writer->Add({.append = {Must(row->CombineChunksToBatch())}}).ok());
  EXPECT_EQ(context.io->counters.requests, 2);  // a directory, and a block
}

TEST_F(Column, DeadRowsAreDroppedUnasked) {
  Run(Upsert(0, 200, 1));
  Run(Delete(0, 100));
  EXPECT_EQ(folder_->table()->numbered()->row_limit(), 100);
  Run(Delete(100, 100));
  EXPECT_EQ(Count(".parquet") + Count(".pack"), 0);
}

TEST_F(Column, CompactionGoesAroundADamagedPortion) {
  Run(Upsert(0, 8, 1));
  for (const auto& [path, bytes] : disk_->Files()) {
    if (!path.ends_with(".parquet")) continue;
    ASSERT_TRUE(
        Must(disk_->Open(path, Disk::Mode::kUpdate))->WriteAt(4, std::string(200, 'x')).ok());
  }
  Context().io->cache.SetBudget(0);
  for (int i = 1; i < 40; ++i) Run(Upsert(8 * i, 8, i));
  EXPECT_LE(Count(".parquet"), 10);
}

TEST_F(Column, OldFilesGoWithTheLastSnapshot) {
  Run(Upsert(0, 100, 1));
  TablePtr snapshot = folder_->table();
  Run(Delete(0, 1));
  Run(Compact());
  EXPECT_EQ(Count(".parquet"), 2);
  snapshot = nullptr;
  EXPECT_EQ(Count(".parquet"), 1);

  snapshot = folder_->table();
  Run({"DROP TABLE t", [](Contents&) {}});
  EXPECT_EQ(Count(".parquet"), 1);
  snapshot = nullptr;
  EXPECT_THAT(disk_->Files(), ::testing::ElementsAre(::testing::Key("/db/catalog")));
}

TEST_F(Column, CompactionCarriesOverTheDeletesThatLandMeanwhile) {
  for (const char* clustered : {"", ", ORDER_BY = 'n'"}) {
    Step create = Create(Store::kColumn);
    Run({create.sql.insert(create.sql.size() - 1, clustered), create.effect});
    const WriteContext context = Context();
    // Past the catalog, so that no compaction comes by itself.
    WritableTablePtr table = folder_->table();
    const auto append = [&](int first, int count) {
      const std::string sql =
          fmt::format("SELECT range, range % 3, '' FROM range({}, {})", first, first + count);
      const auto rows = Must(Must(folder_->database().Connect().Sql(sql)).ToArrow());
      table = Must(table->Apply({.append = {Must(rows->CombineChunksToBatch())}}, context));
    };
    const auto ids_of = [&](std::span<const RowId> rows) {
      std::set<uint64_t> ids;
      const FetchedRows fetched =
          Must(table->numbered()->Fetch(rows, std::vector{0}, context.io.get()));
      for (const RowRef row : fetched.rows) ids.insert(row.fragment->column(0).Word(row.offset));
      return ids;
    };
    const auto live_ids = [&] {
      std::vector<RowId> rows;
      for (RowId row = 0; row < table->numbered()->row_limit(); ++row) {
        if (table->numbered()->IsLive(row)) rows.push_back(row);
      }
      return ids_of(rows);
    };
    for (int i = 0; i < 4; ++i) append(10 * i, 10);
    table = Must(table->Apply({.erase = {1}}, context));

    const std::unique_ptr<Compaction> job = table->durable()->PlanCompaction();
    ASSERT_TRUE(job->Prepare(context).ok());
    append(40, 10);
    append(50, 2);
    table = Must(table->Apply({.erase = {0, 17, 39, 44, 51}}, context));
    const std::set<uint64_t> expected = live_ids();
    table = Must(job->Commit(*table->durable(), context));
    EXPECT_EQ(static_cast<const ColumnTable&>(*table).state().layout->portions.size(), 2);
    EXPECT_EQ(table->live_rows(), 46);
    EXPECT_EQ(live_ids(), expected);
  }
}

TEST_F(Column, DamageToAnyByteOfAClosedLogIsAnErrorOrHarmless) {
  for (int id = 0; id < 3; ++id) Run(Upsert(id, 1, id));
  folder_.reset();
  const std::string path = "/db/tables/1/log";
  const std::string log = disk_->Files().at(path);
  int errors = 0;
  for (size_t at = 0; at < log.size(); at += 7) {
    const auto disk = disk_->AfterKill();
    const char flipped = static_cast<char>(log[at] ^ 4);
    ASSERT_TRUE(Must(disk->Open(path, Disk::Mode::kUpdate))->WriteAt(at, {&flipped, 1}).ok());
    const arrow::Result<Contents> found = Recover(disk);
    if (found.ok()) {
      EXPECT_EQ(*found, model_) << "byte " << at;
    } else {
      EXPECT_THAT(found.status().message(), HasSubstr(path));
      ++errors;
    }
  }
  EXPECT_GT(errors, log.size() / 8);
}

}  // namespace
}  // namespace hayfork::durable
