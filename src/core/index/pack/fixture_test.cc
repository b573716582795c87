// tests/fixtures/pack-format-1 was written by the first release, and is never made again. If a test
// here fails, a change has broken the indexes that users have.

#include <filesystem>

#include "support/packed_table.h"

namespace hayfork {
namespace {

/// The folder has a pack of the files "a" and "b/c" with a dropped index in it, the two packs
/// that it replaced, and a pack of the two indexes that were added last.
class PackFormatOne : public testing::Test {
 protected:
  PackFormatOne() {
    table_.data.Put("a", FixtureRows(0, 300), 250, 1);
    table_.data.Put("b/c", FixtureRows(300, 400), 250, 2);
    std::filesystem::copy("tests/fixtures/pack-format-1", table_.location.folder);
  }

  PackedTable table_;
};

TEST_F(PackFormatOne, IsRead) {
  const PackedSnapshot snapshot = table_.Open();
  std::vector<std::string> names;
  for (const StoredIndex& index : snapshot.folder->definitions()) names.push_back(index.name);
  EXPECT_THAT(names, testing::ElementsAre("n", "trace", "user", "text", "mixed", "city"));
  EXPECT_EQ(snapshot.folder->definitions().back().parameters.at("ngram_size"), "4");
  ExpectLogIndexesWork(table_);
  EXPECT_EQ(table_.Select(snapshot, "city", Predicate::Contains({7}, "izmir", true)),
            RowSet({200, 500}));
  const RowGroupRef group{1, 1};
  EXPECT_EQ(Must(snapshot.coverage->ReadMaps({&group, 1}, table_.context))[0]->map,
            "map 1 of /data/b/c");
  EXPECT_THAT(table_.Verify(), testing::IsEmpty());
  EXPECT_THAT(table_.warnings, testing::IsEmpty());
}

TEST_F(PackFormatOne, MergesWithNewPacks) {
  table_.data.Put("d", FixtureRows(700, 600));
  table_.data.Touch("a");
  table_.options.purge = true;
  const UpdateSummary summary = table_.Update();
  EXPECT_EQ(summary.files_indexed, 1);
  EXPECT_EQ(summary.files_adopted, 1);
  ExpectLogIndexesWork(table_);
  EXPECT_THAT(table_.Verify(), testing::IsEmpty());
}

}  // namespace
}  // namespace hayfork
