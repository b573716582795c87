#include "core/storage/file_set.h"

#include <fnmatch.h>

#include <random>

#include "core/storage/glob.h"
#include "core/storage/index_place.h"
#include "core/storage/partitions.h"
#include "core/storage/path.h"
#include "support/arrow_data.h"
#include "support/faulty_file_system.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

using ::testing::HasSubstr;

/// Each test runs as on a disk, and as on remote storage.
class FileSetTest : public ::testing::TestWithParam<bool> {
 protected:
  FileSetTest() { files.PretendRemote(GetParam()); }

  void Write(std::initializer_list<const char*> names) {
    for (const char* name : names) folder.Write(name, "x");
  }

  arrow::Result<FileSet> List(std::vector<std::string> paths, const FileSetOptions& options = {}) {
    for (std::string& path : paths) path.insert(0, folder.path() + "/");
    ARROW_ASSIGN_OR_RAISE(FileSet set, ListFileSet(files, paths, options, counters));
    EXPECT_EQ(set.root, Must(ExpectedRoot(files, paths, counters)));
    return set;
  }

  /// "root: file file", from the temporary folder; or the error.
  std::string Found(const std::vector<std::string>& paths, const FileSetOptions& options = {}) {
    const auto set = List(paths, options);
    if (!set.ok()) return ErrorOf(set);
    std::string text = set->root.substr(folder.path().size()) + ":";
    for (const FileInfo& file : set->files)
      text += " " + file.path.substr(folder.path().size() + 1);
    return text;
  }

  TemporaryFolder folder;
  FaultyFileSystem files;
  IoCounters counters;
};

TEST_P(FileSetTest, ACodecOrANumberMayEndTheName) {
  Write({"t/a.parquet.gzip", "t/b.csv.gzip", "t/part-0-1f.c000", "t/part-0-1f.conf", "t/x.c000"});
  EXPECT_EQ(Found({"t"}), "/t: t/a.parquet.gzip t/part-0-1f.c000");
}

TEST_P(FileSetTest, AFolderGivesItsDataInOrder) {
  Write({"t/b.PQ", "t/a/c.parquet", "t/_day=1/d.parq", "t/000000_0", "t/metadata/m.parquet",
         "t/_SUCCESS", "t/_temporary/e.parquet", "t/.f.parquet", "t/.git/g.parquet", "t/b.pq.crc",
         "t/notes.txt", "t/README", "t/a.hayfork/pack", "t/a_$folder$"});
  folder.Write("t/marker", "");
  const std::string all =
      "/t: t/000000_0 t/_day=1/d.parq t/a/c.parquet t/b.PQ t/metadata/m.parquet";
  for (const char* path : {"t", "t/", "./t//a/..", "t/**"}) EXPECT_EQ(Found({path}), all);
  EXPECT_EQ(Found({"t"}, {.extension = ".txt"}), "/t: t/notes.txt");
  EXPECT_EQ(Found({"t/.f.parquet"}), "/t/.f.parquet: t/.f.parquet");
}

TEST_P(FileSetTest, GlobsPickByFolderAndName) {
  Write({"a1.parquet", "a2.bin", "d=1/b.parquet", "d=1/e/c.parquet", "d=2/b.parquet", "_x/f.pq"});
  EXPECT_EQ(Found({"*"}), ": a1.parquet");
  EXPECT_EQ(Found({"a?.bin"}), ": a2.bin");
  EXPECT_EQ(Found({"d=[!1]/*.parquet"}), ": d=2/b.parquet");
  EXPECT_EQ(Found({"d=1/**/*.parquet"}), "/d=1: d=1/b.parquet d=1/e/c.parquet");
  EXPECT_EQ(Found({"**/e/*"}), ": d=1/e/c.parquet");
  EXPECT_EQ(Found({"d=*/"}), ": d=1/b.parquet d=1/e/c.parquet d=2/b.parquet");
  EXPECT_EQ(Found({"_*/*"}), ": _x/f.pq");
}

TEST_P(FileSetTest, ANameThatExistsIsNoGlob) {
  Write({"[a].parquet", "a.parquet", "[b]/x.parquet", "b/y.parquet"});
  EXPECT_EQ(Found({"[a].parquet"}), "/[a].parquet: [a].parquet");
  EXPECT_EQ(Found({"[b]/*.parquet"}), "/[b]: [b]/x.parquet");
}

TEST_P(FileSetTest, AListKeepsItsOrderAndHasEachFileOnce) {
  Write({"t/ab/x.parquet", "t/a/y.parquet", "t/a/z.parquet"});
  EXPECT_EQ(Found({"t/ab", "t/a/z.parquet", "t/a/*"}),
            "/t: t/ab/x.parquet t/a/z.parquet t/a/y.parquet");
}

TEST_P(FileSetTest, TheDigestFollowsTheFiles) {
  Write({"t/a.parquet"});
  const ListingDigest first = Must(List({"t"})).digest;
  Write({"t/_SUCCESS"});
  EXPECT_EQ(Must(List({"t/*"})).digest, first);
  folder.Write("t/a.parquet", "longer");
  EXPECT_NE(Must(List({"t"})).digest, first);
}

TEST_P(FileSetTest, FindingNothingSaysWhatIsThere) {
  Write({"t/a.csv", "t/d/b.csv"});
  EXPECT_THAT(Found({"t"}), HasSubstr(R"(/t" has no Parquet files: it holds "a.csv", "d/b.csv")"));
  EXPECT_THAT(Found({"t/*.pq"}), HasSubstr(R"(match "*.pq": it holds "a.csv", "d/")"));
  EXPECT_EQ(Found({"t"}, {.allow_empty = true}), "/t:");
  EXPECT_TRUE(IsNotFound(List({"t/a.csv", "u"}).status()));
}

TEST_P(FileSetTest, LakeTablesAreRefusedFromAboveAndWithin) {
  Write({"Delta/t/_delta_log/0.json", "Hudi/t/.hoodie/x", "Iceberg/t/metadata/v1.metadata.json"});
  for (const std::string name : {"Delta", "Hudi", "Iceberg"}) {
    folder.Write(name + "/t/data/k=1/a.parquet", "x");
    folder.Write(name + "/t/b.pq", "x");
    folder.Write(name + "/plain.parquet", "x");
    for (const char* path :
         {"", "/t", "/t/data", "/t/data/k=1/a.parquet", "/t/*/*/*", "/*/data/*/*", "/t/*.pq"}) {
      EXPECT_THAT(Found({name + path}), HasSubstr("a table of " + name)) << path;
    }
    EXPECT_TRUE(List({name + "/**/plain.*"}).ok());
  }
}

TEST_P(FileSetTest, NoFaultGoesUnreported) {
  Write({"t/a.parquet", "t.hayfork/pack"});
  const std::vector<std::string> paths = {folder.path() + "/t/"};
  for (int n = 1; n == 1 || files.has_failed(); ++n) {
    files.FailOperation(n);
    const bool ok = ListFileSet(files, paths, {}, counters).ok() &&
                    FindIndexPlace(files, IndexPlaces(folder.path() + "/t"), counters).ok();
    EXPECT_NE(ok, files.has_failed()) << n;
  }
}

TEST_P(FileSetTest, TheNearestIndexFolderWithAFileIsFound) {
  Write({"a.hayfork/far", "a/b.hayfork/2", "a/b.hayfork/1", "a/b/c.hayfork/.unfinished"});
  const auto found =
      Must(FindIndexPlace(files, IndexPlaces(folder.path() + "/a/b/c/d.parquet"), counters));
  ASSERT_TRUE(found);
  EXPECT_EQ(found->data_root, folder.path() + "/a/b");
  EXPECT_EQ(found->files.at(1).path, found->path + "/2");
  EXPECT_FALSE(Must(FindIndexPlace(files, IndexPlaces(folder.path() + "/e"), counters)));
  EXPECT_EQ(IndexPlaces("s3://lake/a/b").back().path, "s3://lake/a.hayfork");
  EXPECT_TRUE(IndexPlaces("s3://lake").empty());
}

INSTANTIATE_TEST_SUITE_P(Remote, FileSetTest, ::testing::Bool());

TEST(GlobTest, NamesMatchAsInTheCLibrary) {
  std::mt19937 random(1);
  const auto text = [&](const std::vector<std::string>& pieces) {
    std::string result;
    for (auto n = 1 + random() % 5; n > 0; --n) result += pieces[random() % pieces.size()];
    return result;
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string pattern = text({"a", "b", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]"});
    const std::string name = text({"a", "b", "c", "]"});
    ASSERT_EQ(Must(Glob::Parse(pattern)).Matches(name, FileInfo::kFile),
              fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " " << name;
  }
}

TEST(GlobTest, MatchesCharactersOfUtf8InAnyLocale) {
  const auto matches = [](std::string_view pattern, std::string_view name) {
    return Must(Glob::Parse(pattern)).Matches(name, FileInfo::kFile);
  };
  for (const char* name : {"C", "C.UTF-8"}) {
    auto* const locale = newlocale(LC_ALL_MASK, name, nullptr);
    ASSERT_NE(locale, nullptr);
    auto* const previous = uselocale(locale);
    EXPECT_TRUE(matches("?[ä-ü]", "東ö"));
    EXPECT_TRUE(matches("[а-я]é*", "жé東"));
    EXPECT_TRUE(matches("[!é]", "è"));
    EXPECT_TRUE(matches("a\\?", "a\\b"));
    EXPECT_TRUE(matches("[a*", "[ab"));
    EXPECT_TRUE(matches("[ab]", "[ab]"));
    EXPECT_FALSE(matches("??", "é"));
    EXPECT_FALSE(matches("[é]*", "ü"));
    EXPECT_FALSE(matches("[а-я]", "東"));
    EXPECT_FALSE(matches("[а-я]", "é"));
    EXPECT_FALSE(matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(200, 'a')));
    EXPECT_EQ(uselocale(previous), locale);
    freelocale(locale);
  }
  std::string many;
  for (int i = 0; i < 64; ++i) many += {'\xD0', static_cast<char>(0x80 + i)};
  EXPECT_TRUE(matches(many + "/*", many + "/a"));
  EXPECT_TRUE(matches(many.substr(2) + "?", many.substr(2) + "東"));
  EXPECT_THAT(ErrorOf(Glob::Parse(many + "?")), HasSubstr("63 different characters"));
}

TEST(PathTest, HasOneSpelling) {
  EXPECT_EQ(Must(NormalizePath("file:///a//./b/../c/")), "/a/c");
  EXPECT_EQ(Must(NormalizePath("/..")), "/");
  EXPECT_EQ(Must(NormalizePath("a")), std::filesystem::current_path() / "a");
  EXPECT_EQ(Must(NormalizePath("S3A://lake/../a/")), "s3://lake/../a");
  EXPECT_THAT(ErrorOf(NormalizePath("gs://lake")), HasSubstr("gs:// paths are not supported"));
  EXPECT_THAT(ErrorOf(NormalizePath("s3://")), HasSubstr("does not name a bucket"));
  const TemporaryFolder folder;
  folder.Write("a/b/c", "");
  std::filesystem::create_directory_symlink("a/b", folder.path() + "/link");
  EXPECT_EQ(Must(NormalizePath(folder.path() + "/link/..")),
            std::filesystem::canonical(folder.path()) / "a");
}

TEST(DigestTest, StoredValuesStayAsTheyAre) {
  const std::vector<FileInfo> files = {{.path = "/a", .identity = MakeIdentity({1, 2, 3, 4})}};
  EXPECT_EQ(DigestListing(files), (ListingDigest{12467044649255668143U, 1097324159337994037U}));
}

TEST(PartitionsTest, ColumnsComeFromTheRootsEndAndBelow) {
  const std::string root = "/no=1/t/year=2031";
  const std::vector<FileInfo> files = {
      {.path = root + "/day=2031-01-02/x/city=S%C3%A3o%2FP/zip=007/f=1"},
      {.path = root + "/day=2031-01-02/x/city=S%C3%A3o%2FP/zip=007/g"},
      {.path = root + "/DAY=__HIVE_DEFAULT_PARTITION__/zip=7/f"}};
  const auto columns = Must(FindPartitions(files, root));
  ASSERT_EQ(columns.size(), 4);
  EXPECT_EQ(columns[0].field->name(), "year");
  EXPECT_TRUE(columns[0].values->Equals(ArrayOf(arrow::int64(), "[2031, 2031, 2031]")));
  EXPECT_TRUE(columns[1].values->Equals(ArrayOf(arrow::date32(), "[22281, 22281, null]")));
  EXPECT_TRUE(columns[2].values->Equals(ArrayOf(arrow::utf8(), R"(["São/P", "São/P", null])")));
  EXPECT_TRUE(columns[3].values->Equals(ArrayOf(arrow::utf8(), R"(["007", "007", "7"])")));
  EXPECT_THAT(PartitionFolders("/a=1/b/c=2/f", "/a=1/b/c=2/f"), ::testing::ElementsAre("c=2"));
}

}  // namespace
}  // namespace hayfork
