#include "core/index/pack/maintenance.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "support/packed_table.h"

namespace hayfork {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class PackUpdate : public testing::Test {
 protected:
  /// Files `first` up to `end`, of 500 rows.
  void PutFiles(int first, int end) {
    for (int i = first; i < end; ++i) {
      table_.data.Put(fmt::format("{:03}", i), LogRows(500 * i, 500), 300);
    }
  }
  void PassGracePeriod() { table_.now_ms += table_.options.grace_period.count(); }
  int64_t PacksInUse() { return table_.Open().indexes.at("trace").packs; }

  PackedTable table_;
};

TEST_F(PackUpdate, BuildsEveryKindInOnePass) {
  PutFiles(0, 5);
  table_.data.Put("empty", LogRows(0, 0));
  AddLogIndexes(table_);
  const UpdateSummary summary = table_.Update();
  EXPECT_EQ(summary.files_indexed, 6);
  EXPECT_EQ(summary.rows_indexed, 2500);
  EXPECT_EQ(table_.data.rows_read, 2500);
  EXPECT_THAT(table_.Stored(".pack"), SizeIs(1));
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), IsEmpty());
  EXPECT_THAT(table_.warnings, IsEmpty());
}

TEST_F(PackUpdate, ReadsOnlyNewAndChangedFiles) {
  PutFiles(0, 10);
  AddLogIndexes(table_);
  table_.Update();
  table_.data.rows_read = 0;
  EXPECT_EQ(table_.Update().packs_written, 0);

  PutFiles(10, 11);
  table_.data.Put("003", LogRows(100'000, 500));
  table_.data.Remove("007");
  const UpdateSummary summary = table_.Update();
  EXPECT_EQ(summary.files_indexed, 2);
  EXPECT_EQ(summary.files_forgotten, 2);
  EXPECT_EQ(table_.data.rows_read, 1000);
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), IsEmpty());
}

TEST_F(PackUpdate, BuildsOnlyTheIndexThatIsNew) {
  PutFiles(0, 3);
  table_.Add("trace", "hash", {"trace"});
  table_.Update();
  const std::string first = table_.Stored(".pack").front();
  AddLogIndexes(table_);
  EXPECT_EQ(table_.Update().packs_merged, 0);
  EXPECT_THAT(table_.Stored(".pack"), testing::AllOf(SizeIs(2), testing::Contains(first)));
  ExpectLogIndexesWork(table_);
}

TEST_F(PackUpdate, MergesInTiers) {
  AddLogIndexes(table_);
  table_.options.grace_period = {};
  int64_t written = 0;
  for (int i = 0; i < 40; ++i) {
    PutFiles(i, i + 1);
    const std::vector<std::string> before = table_.Stored(".pack");
    table_.Update();
    EXPECT_LE(table_.Stored(".pack").size(), 4);
    for (const std::string& path : table_.Stored(".pack")) {
      if (!std::ranges::binary_search(before, path)) written += std::filesystem::file_size(path);
    }
  }
  int64_t kept = 0;
  for (const std::string& path : table_.Stored(".pack")) kept += std::filesystem::file_size(path);
  EXPECT_LT(written, 8 * kept);
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), IsEmpty());
}

TEST_F(PackUpdate, KeepsReplacedPacksForEarlierReaders) {
  AddLogIndexes(table_);
  PutFiles(0, 1);
  table_.Update();
  const PackedSnapshot earlier = table_.Open();
  PutFiles(1, 2);
  EXPECT_EQ(table_.Update().packs_merged, 2);
  EXPECT_EQ(PacksInUse(), 1);
  EXPECT_EQ(table_.Select(earlier, "trace", Predicate::In({1}, {TraceOf(9)})), RowSet({8, 12}));

  PassGracePeriod();
  EXPECT_EQ(table_.Update().packs_removed, 2);
  EXPECT_THAT(table_.Stored(".pack"), SizeIs(1));
  EXPECT_THAT(table_.warnings, IsEmpty());
}

TEST_F(PackUpdate, LeavesOnePackAfterManyCommits) {
  AddLogIndexes(table_);
  for (int i = 0; i < 140; ++i) table_.data.Put(fmt::format("{:03}", i), LogRows(8 * i, 8));
  table_.options.commit_bytes = 1;
  EXPECT_EQ(table_.Update().packs_written, 1);
  EXPECT_THAT(table_.Stored(), SizeIs(5));
  ExpectLogIndexesWork(table_);
}

TEST_F(PackUpdate, KeepsPacksUnderTheirLimit) {
  AddLogIndexes(table_);
  PutFiles(0, 12);
  table_.options.commit_bytes = 1;
  table_.options.max_pack_bytes = 60'000;
  table_.Update();
  EXPECT_GT(PacksInUse(), 1);
  for (const std::string& path : table_.Stored(".pack")) {
    EXPECT_LE(std::filesystem::file_size(path), 60'000);
  }
  EXPECT_THAT(table_.Stored(".draft"), IsEmpty());
  ExpectLogIndexesWork(table_);
}

TEST_F(PackUpdate, AdoptsCopiesByTheirContent) {
  PutFiles(0, 4);
  AddLogIndexes(table_);
  table_.Update();
  for (const char* name : {"000", "001", "002"}) table_.data.Touch(name);
  table_.data.Put("003", LogRows(9000, 500));
  EXPECT_EQ(table_.Open().indexes.at("trace").files, 0);

  const UpdateSummary summary = table_.Update();
  EXPECT_EQ(summary.files_adopted, 3);
  EXPECT_EQ(summary.files_indexed, 1);
  ExpectLogIndexesWork(table_);
  const PackedSnapshot snapshot = table_.Open();
  const RowGroupRef group{1, 1};
  const auto maps = Must(snapshot.coverage->ReadMaps({&group, 1}, table_.context));
  EXPECT_EQ(maps[0]->version, "version " + snapshot.files[1].identity);
  EXPECT_EQ(maps[0]->map, MadeUpFiles::MapOf(snapshot.files[1], 1));
}

TEST_F(PackUpdate, FindsAHiddenChangeByHashing) {
  PutFiles(0, 8);
  AddLogIndexes(table_);
  table_.Update();
  table_.data.Overwrite("001", LogRows(9000, 500));
  EXPECT_THAT(table_.Verify(), ElementsAre(HasSubstr("\"/data/001\" has changed")));
  table_.options.rehash_files = true;
  EXPECT_EQ(table_.Update().files_indexed, 1);
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), IsEmpty());
}

TEST_F(PackUpdate, VerifyFindsIndexesThatLackValues) {
  table_.data.Put("a", LogRows(0, 500), 300, 1);
  AddLogIndexes(table_);
  table_.Update();
  // One row differs, under the same content hash.
  const auto other = Must(arrow::ConcatenateRecordBatches({LogRows(0, 499), LogRows(9000, 1)}));
  table_.data.Put("a", other, 300, 1);
  ASSERT_EQ(table_.Update().files_adopted, 1);
  EXPECT_THAT(table_.Verify(),
              ElementsAre(HasSubstr("index \"n\""), HasSubstr("index \"text\""),
                          HasSubstr("index \"trace\""), HasSubstr("index \"user\"")));
}

TEST_F(PackUpdate, ResumesWhereItStopped) {
  PutFiles(0, 6);
  AddLogIndexes(table_);
  table_.options.commit_bytes = 1;
  table_.context.is_cancelled = [&] { return table_.data.rows_read > 2000; };
  EXPECT_TRUE(table_.TryUpdate().status().IsCancelled());
  table_.context.is_cancelled = nullptr;
  EXPECT_EQ(table_.Update().files_indexed, 2);
  EXPECT_THAT(table_.Stored(), SizeIs(5));
  ExpectLogIndexesWork(table_);
}

TEST(PackFaults, AnUpdateMayDieAtAnyOperation) {
  for (int64_t n = 1, failed = 1; failed != 0; ++n) {
    SCOPED_TRACE(n);
    PackedTable table;
    table.data.Put("a", LogRows(0, 40));
    table.data.Put("b", LogRows(40, 40));
    table.Add("trace", "hash", {"trace"});
    table.Update();
    table.data.Touch("a");
    table.data.Put("b", LogRows(80, 40));
    table.data.Put("c", LogRows(120, 40));
    table.options.commit_bytes = 1;
    table.options.grace_period = {};
    table.storage->FailOperation(n, true);
    const arrow::Status status = table.TryUpdate().status();
    failed = table.storage->has_failed() ? 1 : 0;
    EXPECT_THAT(ErrorOf(status), HasSubstr(failed ? FaultyFileSystem::kFaultMessage : "no error"));
    table.storage->Heal();
    const RowSet found = table.Select(table.Open(), "trace", Predicate::In({1}, {TraceOf(80)}));
    EXPECT_EQ(found.Intersect(RowSet({40, 44})).CountRows(), 4);
    table.Update();
    ExpectLogIndexesWork(table);
    EXPECT_THAT(table.Stored(".draft"), IsEmpty());
    EXPECT_THAT(table.warnings, IsEmpty());
  }
}

TEST_F(PackUpdate, PassesOverAFileThatChangesMeanwhile) {
  PutFiles(0, 3);
  AddLogIndexes(table_);
  table_.data.before_read = [](const FileInfo& file) {
    return file.path == "/data/001" ? ChangedFile(file.path) : arrow::Status::OK();
  };
  EXPECT_EQ(table_.Update().files_indexed, 2);
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("\"/data/001\" changed during the update")));
  EXPECT_EQ(table_.Select(table_.Open(), "trace", Predicate::In({1}, {"none"})),
            RowSet({500, 1000}));
}

TEST_F(PackUpdate, RebuildsADamagedPack) {
  for (const bool check_packs : {true, false}) {
    PutFiles(0, 1);
    AddLogIndexes(table_);
    table_.options.grace_period = {};
    table_.options.check_packs = check_packs;
    table_.Update();
    table_.storage->FlipBit(table_.Stored(".pack").front(), 1000);
    EXPECT_THAT(table_.Verify(), ElementsAre(HasSubstr("is damaged")));
    PutFiles(1, 2);
    EXPECT_EQ(table_.Update().files_indexed, 2);
    EXPECT_THAT(std::exchange(table_.warnings, {}), ElementsAre(HasSubstr("is damaged")));
    ExpectLogIndexesWork(table_);
    table_.data.Remove("001");
  }
}

TEST_F(PackUpdate, SpillsWhatOutgrowsItsMemory) {
  table_.data.Put("large", LogRows(0, 20'000), 15'000);
  AddLogIndexes(table_);
  table_.options.memory_bytes = 128 << 10;
  size_t spills = 0;
  table_.options.on_progress = [&](const UpdateProgress&) {
    spills = std::max(spills, table_.Stored(".spill").size());
  };
  table_.Update();
  EXPECT_GT(spills, 10);
  EXPECT_THAT(table_.Stored(), SizeIs(5));
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), IsEmpty());
}

TEST_F(PackUpdate, ReportsProgressToTheEnd) {
  PutFiles(0, 4);
  AddLogIndexes(table_);
  table_.options.commit_bytes = 1;
  std::map<UpdateProgress::Stage, std::vector<UpdateProgress>> reports;
  table_.options.on_progress = [&](const UpdateProgress& at) { reports[at.stage].push_back(at); };
  table_.Update();
  EXPECT_THAT(reports[UpdateProgress::kIndexing], SizeIs(1 + 8));
  EXPECT_EQ(reports[UpdateProgress::kIndexing].back().done_bytes, 4 * table_.data.List()[0].size);
  EXPECT_THAT(reports[UpdateProgress::kMerging], SizeIs(1 + 4));
  for (const auto& [stage, all] : reports) EXPECT_EQ(all.back().done_bytes, all.back().total_bytes);
}

TEST_F(PackUpdate, AddsANameOnce) {
  table_.Add("i", "hash", {"trace"});
  table_.Add("I", "HASH", {"trace"});
  const auto add = [&](std::vector<StoredIndex> indexes) {
    return AddIndexes(table_.location, std::move(indexes), table_.context);
  };
  EXPECT_TRUE(add({{"", "j", "hash", {"n"}}, {"", "i", "hash", {"n"}}}).IsAlreadyExists());
  EXPECT_THAT(ErrorOf(add({{"", "j", "btree", {"n"}}})), HasSubstr("no index kind"));
  EXPECT_THAT(ErrorOf(add({{"", "j", "hash", {"n"}, {}, 0}})), HasSubstr("fragment_rows must be"));
  EXPECT_THAT(table_.Stored(), SizeIs(1));
}

TEST_F(PackUpdate, ADroppedIndexLeavesNothingToItsName) {
  PutFiles(0, 2);
  table_.Add("i", "hash", {"user"});
  table_.Add("trace", "hash", {"trace"});
  table_.Update();
  Must(DropIndex(table_.location, "I", table_.context));
  EXPECT_TRUE(DropIndex(table_.location, "i", table_.context).IsKeyError());
  table_.Add("i", "hash", {"n"});
  EXPECT_EQ(table_.Open().indexes.at("i").files, 0);
  table_.options.purge = true;
  table_.Update();
  EXPECT_THAT(table_.Stored(".drop"), IsEmpty());
  EXPECT_EQ(table_.Select(table_.Open(), "i", Predicate::In({0}, {WordKey(SignedWord(7))})),
            RowSet({7, 8}));
  ExpectLogIndexesWork(table_);

  Must(DropIndex(table_.location, "i", table_.context));
  Must(DropIndex(table_.location, "trace", table_.context));
  EXPECT_THAT(table_.Stored(), IsEmpty());
}

TEST_F(PackUpdate, LeavesAloneAnIndexWhoseColumnIsGone) {
  PutFiles(0, 1);
  AddLogIndexes(table_);
  table_.Update();
  table_.data.Put("001", Must(LogRows(500, 500)->RemoveColumn(3)));
  table_.options.grace_period = {};
  EXPECT_EQ(table_.Update().packs_merged, 0);
  EXPECT_THAT(table_.warnings, ElementsAre(HasSubstr("index \"text\" is left as it is")));
  PutFiles(1, 2);
  EXPECT_EQ(table_.Open().indexes.at("text").files, 1);
}

TEST_F(PackUpdate, UsesNoSectionMadeForAnotherType) {
  table_.data.Put("a", BatchOf({{"x", ArrayOf(arrow::int64(), "[1, 2]")}}));
  table_.Add("x", "hash", {"x"});
  table_.Update();
  table_.data.Put("b", BatchOf({{"x", ArrayOf(arrow::float64(), "[2]")}}));
  EXPECT_EQ(table_.Open().indexes.at("x").files, 0);
  EXPECT_THAT(ErrorOf(table_.TryUpdate()), HasSubstr("which index \"x\" was not defined for"));
}

TEST_F(PackUpdate, RemovesTemporaryFilesOnceTheyAreOld) {
  PutFiles(0, 1);
  AddLogIndexes(table_);
  table_.options.clock = nullptr;
  const std::string old = table_.temporary.Write("data.hayfork/.hayfork-1.tmp", "x");
  const std::string fresh = table_.temporary.Write("data.hayfork/.hayfork-2.tmp", "x");
  const std::string other = table_.temporary.Write("data.hayfork/notes.tmp", "x");
  for (const std::string& path : {old, other}) {
    std::filesystem::last_write_time(path,
                                     std::filesystem::last_write_time(path) - std::chrono::days(2));
  }
  table_.Update();
  EXPECT_THAT(table_.Stored(".tmp"), ElementsAre(fresh, other));
}

}  // namespace
}  // namespace hayfork
