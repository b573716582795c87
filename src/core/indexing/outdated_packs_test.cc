// Packs with version 1 of the stored schema, which does not say whether a file's dates are in
// Spark's legacy calendar. In tests/fixtures/files-1-types/days, one file's are and one's are not.

#include <filesystem>

#include "core/index/pack/maintenance.h"
#include "core/indexing/parquet_source.h"
#include "core/snapshot/folder/file_store.h"
#include "engine/internals.h"
#include "sql/engine.h"
#include "support/answer.h"
#include "support/arrow_data.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

/// Lets an update adopt copied files, and keep the schemas and keys that their pack has.
class AdoptingSource final : public PackSource {
 public:
  explicit AdoptingSource(ParquetSource& files) : files_(files) {}

  arrow::Result<IndexDefinition> Define(const StoredIndex& index) override {
    return files_.Define(index);
  }
  arrow::Result<FileContent> Identify(const FileInfo& file) override {
    return files_.Identify(file);
  }
  arrow::Result<FileDescription> Describe(const FileInfo&) override { return Unexpected(); }
  arrow::Result<std::string> MapRowGroup(const FileInfo&, const FileDescription&, size_t) override {
    return Unexpected();
  }
  arrow::Status ReadRowGroup(const FileInfo&, const FileDescription&, size_t, std::span<const int>,
                             const BatchSink&) override {
    return Unexpected();
  }

 private:
  static arrow::Status Unexpected() { return arrow::Status::Invalid("no file should be indexed"); }

  ParquetSource& files_;
};

class OutdatedPacks : public testing::Test {
 protected:
  /// Copies the fixture, and makes its pack cover the copies as it covered the originals.
  OutdatedPacks() {
    std::filesystem::copy("tests/fixtures/files-1-types", folder_.path(),
                          std::filesystem::copy_options::recursive);
    const auto store = std::make_shared<FileStore>();
    const auto context = store->NewContext({});
    const auto table = Must(store->Open({.paths = {root_}}, {}, *context));
    ParquetSource files(table->layout(), table->columns(), *context);
    AdoptingSource source(files);
    const IndexLocation location{Must(store->storage().For(root_, {})), root_ + ".hayfork"};
    Must(UpdateIndexes(location, {root_, table->layout().files(), source}, *context,
                       {.purge = true}));
  }

  Answer Sql(std::string_view pattern) {
    return Must(Ask(session_, fmt::format(fmt::runtime(pattern), "'" + root_ + "'")));
  }

  /// How many files each index covers.
  std::vector<int64_t> CoveredFiles() const {
    FileStore& store = *Internals::EngineOf(database_)->files;
    const auto table = Must(store.Open({.paths = {root_}}, {}, *store.NewContext({})));
    std::vector<int64_t> files;
    for (const CoveredIndex& index : table->coverage()) files.push_back(index.files);
    return files;
  }

  void ExpectRightAnswers() {
    Sql("SET force_indexes = true");
    EXPECT_THAT(Sql("SELECT id FROM {} WHERE day = DATE '0001-01-01'").rows,
                testing::ElementsAre("1", "3"));
    EXPECT_THAT(Sql("SELECT id FROM {} WHERE day < DATE '0001-01-01'").rows, testing::IsEmpty());
    Sql("ALTER TABLE {} VERIFY INDEXES");
  }

  TemporaryFolder folder_;
  const std::string root_ = folder_.path() + "/days";
  Database database_ = Must(Database::Open({.on_warning = [](const std::string&) {}}));
  Session session_ = database_.Connect();
};

TEST_F(OutdatedPacks, ServeOnlyTheFileThatTheyReadRightly) {
  EXPECT_THAT(CoveredFiles(), testing::ElementsAre(1, 1));
  ExpectRightAnswers();
}

TEST_F(OutdatedPacks, CoverBothFilesAfterAnUpdate) {
  Sql("ALTER TABLE {} UPDATE INDEXES");
  EXPECT_THAT(CoveredFiles(), testing::ElementsAre(2, 2));
  ExpectRightAnswers();
}

}  // namespace
}  // namespace hayfork
