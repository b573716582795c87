#include "io/file_system.h"

#include "io/data_files.h"
#include "support/arrow_data.h"
#include "support/temporary_folder.h"

namespace hayfork {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FileSystemTest : public ::testing::Test {
 protected:
  TemporaryFolder folder;
  FileSystem& files = LocalFileSystem();
  IoCounters counters;
};

TEST_F(FileSystemTest, CountsBytesAndRequests) {
  const auto file = Must(files.Open(folder.Write("a", "0123456789"), counters));
  EXPECT_EQ(Must(file->ReadAt(2, 3))->ToString(), "234");
  EXPECT_EQ(Must(file->ReadAt(8, int64_t{1} << 50))->ToString(), "89");
  EXPECT_EQ(counters.bytes_read, 5);
  EXPECT_EQ(counters.requests, 3);
}

TEST_F(FileSystemTest, AnOpenFileKeepsItsIdentityWhenItIsReplaced) {
  const std::string path = folder.Write("a", "old");
  const auto file = Must(files.Open(path, counters));
  EXPECT_EQ(file->info().identity, Must(files.Stat(path, counters)).identity);
  std::filesystem::rename(folder.Write("b", "new"), path);
  EXPECT_NE(file->info().identity, Must(files.Stat(path, counters)).identity);
  EXPECT_EQ(Must(file->ReadAt(0, 3))->ToString(), "old");
}

TEST_F(FileSystemTest, ErrorsNameThePath) {
  const std::string missing = folder.path() + "/missing";
  EXPECT_EQ(Must(files.Stat(missing, counters)).type, FileInfo::kMissing);
  EXPECT_THAT(ErrorOf(files.Open(missing, counters)), HasSubstr(missing));
  EXPECT_THAT(ErrorOf(files.List(missing, nullptr, counters)), HasSubstr(missing));
  EXPECT_THAT(ErrorOf(files.Open(folder.path(), counters)), HasSubstr("not a regular file"));
}

TEST_F(FileSystemTest, DataFilesAreSortedAndLeaveOutWritersOwn) {
  for (const char* name : {"b.x", "a/c.x", "_day=1/d.x", "_SUCCESS", "_temporary/e.x", ".f.x",
                           ".git/g.x", "b.x.crc", "notes.txt"}) {
    folder.Write(name, "");
  }
  std::filesystem::create_directory_symlink(folder.path(), folder.path() + "/a/circle");
  const auto wanted = [](std::string_view path) { return !path.ends_with(".txt"); };
  std::vector<std::string> names;
  for (const FileInfo& file :
       Must(FindDataFiles(files, Must(files.Stat(folder.path(), counters)), wanted, counters))) {
    names.push_back(file.path.substr(folder.path().size()));
  }
  EXPECT_THAT(names, ElementsAre("/_day=1/d.x", "/a/c.x", "/b.x"));
}

}  // namespace
}  // namespace hayfork
