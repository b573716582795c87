// Indexes of a table whose columns have field ids.

#include <filesystem>

#include "core/index/kind.h"
#include "core/index/pack/format/envelope.h"
#include "core/index/pack/format/pack.h"
#include "support/packed_table.h"
#include "support/whole_file.h"

namespace hayfork {
namespace {

/// The table starts with the columns of LogRows, and with an index "i" on "n", which has id 10.
class IndexByFieldId : public testing::Test {
 protected:
  IndexByFieldId() {
    table_.data.column_ids = {10, 20, 30, 40};
    table_.data.Put("a", LogRows(0, 300), 1000, 1);
  }

  arrow::Status AddIndex(const arrow::Schema& schema) {
    const IndexDefinition index =
        Must(DefineIndex("i", *Must(FindIndexKind("min_max")), schema, {{0}}, false, {}));
    return AddIndexes(table_.location,
                      {StoredIndex::Of(index, schema, 100, table_.data.column_ids)},
                      table_.context);
  }

  void Build() {
    Must(AddIndex(*LogRows(0, 1)->schema()));
    table_.Update();
  }

  /// Adds a file in which "n" and "user" have swapped names, which the table then goes by.
  std::shared_ptr<arrow::Schema> SwapNames() {
    const auto rows = Must(LogRows(300, 100)->RenameColumns({"user", "trace", "n", "text"}));
    table_.data.Put("b", rows);
    return rows->schema();
  }

  RowSet RowsWith(int column, int64_t value) {
    return table_.Select(table_.Open(), "i", Predicate::In({column}, {WordKey(SignedWord(value))}));
  }

  PackedTable table_;
};

TEST_F(IndexByFieldId, FollowsARenamedColumn) {
  Build();
  const auto renamed = SwapNames();
  EXPECT_EQ(table_.Open().indexes.at("i").files, 1);
  EXPECT_TRUE(AddIndex(*renamed).ok());
  EXPECT_EQ(table_.Update().files_indexed, 1);
  EXPECT_EQ(RowsWith(0, 150), RowSet({100, 200}));
  EXPECT_EQ(RowsWith(0, 350), RowSet({300, 400}));
  // The column that is now named "n" has no index.
  EXPECT_EQ(RowsWith(2, 150), RowSet({0, 400}));
  EXPECT_THAT(table_.Verify(), testing::IsEmpty());
  EXPECT_THAT(table_.warnings, testing::IsEmpty());
}

TEST_F(IndexByFieldId, DoesNotServeANewColumnOfTheSameNameAndType) {
  Build();
  table_.data.column_ids[0] = 50;
  EXPECT_THAT(table_.Open().indexes, testing::IsEmpty());
  EXPECT_TRUE(AddIndex(*LogRows(0, 1)->schema()).IsAlreadyExists());
  table_.Update();
  EXPECT_THAT(table_.warnings, testing::ElementsAre(testing::HasSubstr("no column with id 10")));
}

TEST_F(IndexByFieldId, IsNeverMatchedByName) {
  Build();
  table_.Add("by_name", "min_max", {"n"});
  EXPECT_THAT(table_.Open().indexes, testing::ElementsAre(testing::Key("i")));
  table_.data.column_ids.clear();
  EXPECT_THAT(table_.Open().indexes, testing::ElementsAre(testing::Key("by_name")));
}

TEST_F(IndexByFieldId, ASectionServesOnlyTheColumnThatItDescribes) {
  Build();
  const PackedSnapshot snapshot = table_.Open();
  StoredIndex stored = snapshot.folder->definitions().front();
  const auto covered_files = [&] {
    const IndexDefinition index = Must(table_.data.Define(stored));
    return snapshot.coverage->MakeIndex(stored, index, snapshot.file_rows).files;
  };
  EXPECT_EQ(covered_files(), 1);
  stored.field_ids = {{30}};
  EXPECT_EQ(covered_files(), 0);
}

TEST_F(IndexByFieldId, ADefinitionKeepsPathsAndTheIdsOfMembers) {
  const StoredIndex stored{.kind = "hash",
                           .columns = {"s", "n"},
                           .paths = {{{FieldStep::kMember, "m"}}, {}},
                           .field_ids = {{20, 21}, {10}}};
  EXPECT_EQ(Must(packs::DecodeDefinition(packs::EncodeDefinition(stored))), stored);
  EXPECT_THAT(table_.data.Define(stored).status().message(), testing::HasSubstr("member of \"s\""));
}

TEST_F(IndexByFieldId, AFunctionHasItsOwnKindAndAnUnknownOneIsNoDamage) {
  StoredIndex stored{.kind = "hash", .columns = {"n"}, .paths = {{{FieldStep::kLower}}}};
  EXPECT_THAT(packs::EncodeDefinition(stored), testing::HasSubstr("hash of computed fields"));
  stored.paths[0][0].kind = static_cast<FieldStep::Kind>(200);
  EXPECT_EQ(Must(packs::DecodeDefinition(packs::EncodeDefinition(stored))), stored);
  const arrow::Schema schema({arrow::field("n", arrow::utf8())});
  EXPECT_THAT(stored.Define(schema).status().message(), testing::HasSubstr("a later release"));
}

// The fixture is what Build wrote when ids were introduced, and is never made again.
TEST_F(IndexByFieldId, TheStoredFixtureIsRead) {
  std::filesystem::copy("tests/fixtures/pack-format-1-ids", table_.location.folder);
  SwapNames();
  EXPECT_EQ(RowsWith(0, 150), RowSet::Union({{100, 200}, {300, 400}}));
  const std::string pack =
      Must(ReadWholeFile(*table_.storage, table_.Stored(".pack").front(), table_.counters));
  const auto head = Must(packs::PackHead::Decode(Must(packs::UnsealHead(pack))));
  EXPECT_THAT(head.sections.front().label.field_ids, testing::ElementsAre(FieldIds{10}));
  EXPECT_THAT(table_.warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace hayfork
