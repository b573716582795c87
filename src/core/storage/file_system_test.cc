#include "core/storage/file_system.h"

#include <algorithm>
#include <latch>
#include <random>

#include "core/storage/digest.h"
#include "support/arrow_data.h"
#include "support/faulty_file_system.h"
#include "support/temporary_folder.h"
#include "support/whole_file.h"

namespace hayfork {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class FileSystemTest : public ::testing::Test {
 protected:
  std::vector<std::string> Names(const std::vector<FileInfo>& found) const {
    std::vector<std::string> names;
    names.reserve(found.size());
    for (const FileInfo& file : found) names.push_back(file.path.substr(folder.path().size()));
    return names;
  }

  /// Overwrites a file and restores its time, until the clock has ticked for its ctime.
  void RewriteInPlace(const FileInfo& file, const std::string& content) {
    const auto time = std::filesystem::last_write_time(file.path);
    do {
      std::fstream(file.path) << content;
      std::filesystem::last_write_time(file.path, time);
    } while (Must(files.Stat(file.path, counters)).identity == file.identity);
  }

  TemporaryFolder folder;
  FileSystem& files = LocalFileSystem();
  IoCounters counters;
};

TEST_F(FileSystemTest, CountsBytesAndRequests) {
  const auto file = Must(files.Open(folder.Write("a", "0123456789"), counters));
  EXPECT_EQ(Must(file->Read({2, 3}, counters))->ToString(), "234");
  EXPECT_EQ(Must(AsArrowFile(file, counters)->ReadAt(8, int64_t{1} << 50))->ToString(), "89");
  EXPECT_EQ(counters.bytes_read, 5);
  EXPECT_EQ(counters.requests, 3);
}

TEST_F(FileSystemTest, ARangeOutsideTheFileIsAnError) {
  const auto file = Must(files.Open(folder.Write("a", "0123456789"), counters));
  for (const arrow::io::ReadRange range :
       {arrow::io::ReadRange{8, 3}, {11, 0}, {-1, 2}, {2, -1}, {INT64_MAX, INT64_MAX}}) {
    EXPECT_THAT(ErrorOf(file->Read(range, counters)), HasSubstr("which has 10"));
    EXPECT_THAT(ErrorOf(file->ReadRanges({&range, 1}, counters)), HasSubstr("which has 10"));
  }
}

TEST_F(FileSystemTest, RangesInAnyOrderGiveTheirBytes) {
  std::mt19937 random(1);
  std::string content(100'000, ' ');
  for (char& c : content) c = static_cast<char>(random());
  const auto file = Must(files.Open(folder.Write("a", content), counters));
  for (int round = 0; round < 200; ++round) {
    std::vector<arrow::io::ReadRange> ranges(random() % 12);
    for (auto& [offset, length] : ranges) {
      offset = static_cast<int64_t>(random() % 90'000);
      length = static_cast<int64_t>(random() % 4 == 0 ? 0 : random() % 10'000);
    }
    const auto buffers = Must(file->ReadRanges(ranges, counters));
    ASSERT_EQ(buffers.size(), ranges.size());
    for (size_t i = 0; i < ranges.size(); ++i) {
      ASSERT_EQ(buffers[i]->ToString(), content.substr(ranges[i].offset, ranges[i].length));
    }
  }
}

TEST_F(FileSystemTest, RemoteStorageJoinsAcrossWiderGaps) {
  const std::string path = folder.Write("a", std::string(300'000, 'x'));
  const std::vector<arrow::io::ReadRange> ranges = {{200'000, 9}, {0, 9}, {100, 9}, {30'000, 9}};
  FaultyFileSystem watched;
  Must(Must(watched.Open(path, counters))->ReadRanges(ranges, counters));
  EXPECT_EQ(watched.TakeReads().size(), 3);
  watched.PretendRemote();
  Must(Must(watched.Open(path, counters))->ReadRanges(ranges, counters));
  EXPECT_EQ(watched.TakeReads().size(), 2);
}

TEST_F(FileSystemTest, AReplacedFileStaysReadableButCannotBeOpenedAsListed) {
  const FileInfo listed = Must(files.Stat(folder.Write("a", "old"), counters));
  const auto file = Must(files.Open(listed, counters));
  EXPECT_EQ(file->info().version, listed.identity);
  std::filesystem::rename(folder.Write("b", "new"), listed.path);
  EXPECT_EQ(Must(file->Read({0, 3}, counters))->ToString(), "old");
  EXPECT_TRUE(IsChangedFile(files.Open(listed, counters).status()));
  Must(files.Remove(listed.path, counters));
  Must(files.Remove(listed.path, counters));
  EXPECT_TRUE(IsChangedFile(files.Open(listed, counters).status()));
  EXPECT_TRUE(IsChangedFile(files.OpenImmutable(listed, counters).status()));
}

TEST_F(FileSystemTest, ARewriteWithTheSameSizeAndTimeIsNoticedWhileOpen) {
  const FileInfo listed = Must(files.Stat(folder.Write("a", "old"), counters));
  const auto file = Must(files.Open(listed, counters));
  RewriteInPlace(listed, "new");
  EXPECT_EQ(Must(files.Stat(listed.path, counters)).modified_ns, listed.modified_ns);
  EXPECT_TRUE(IsChangedFile(file->Read({0, 3}, counters).status()));
  EXPECT_TRUE(IsChangedFile(files.Open(listed, counters).status()));
}

TEST_F(FileSystemTest, ErrorsNameThePath) {
  const std::string missing = folder.path() + "/missing";
  EXPECT_EQ(Must(files.Stat(missing, counters)).type, FileInfo::kMissing);
  EXPECT_THAT(ErrorOf(files.Open(missing, counters)), HasSubstr(missing));
  EXPECT_THAT(ErrorOf(files.List(missing, nullptr, counters)), HasSubstr(missing));
  EXPECT_TRUE(IsNotFound(files.List(missing, nullptr, counters).status()));
  EXPECT_THAT(ErrorOf(files.Open(folder.path(), counters)), HasSubstr("not a regular file"));
}

TEST_F(FileSystemTest, AListingFollowsLinksOnceAndHeedsItsFilter) {
  for (const char* name : {"a", "b/c", "b/no", "no/d"}) folder.Write(name, "");
  std::filesystem::create_directory_symlink(folder.path(), folder.path() + "/b/circle");
  std::filesystem::create_symlink("no/d", folder.path() + "/link");
  std::filesystem::create_symlink("a", folder.path() + "/second name");
  std::filesystem::create_symlink("nowhere", folder.path() + "/broken");
  const auto skip = [](std::string_view path, FileInfo::Type type) {
    return path == (type == FileInfo::kFolder ? "no" : "b/no");
  };
  EXPECT_THAT(Names(Must(files.List(folder.path(), skip, counters))),
              UnorderedElementsAre("/a", "/b/c", "/link"));
  EXPECT_THAT(Names(Must(files.ListChildren(folder.path() + "/", counters))),
              UnorderedElementsAre("/a", "/b", "/no", "/link", "/second name"));
}

TEST_F(FileSystemTest, AFileAppearsWholeOrNotAtAll) {
  const std::string path = folder.path() + "/a/b/c";
  const std::string large(100'000, 'x');
  for (const bool commit : {false, true}) {
    EXPECT_THAT(Must(files.List(folder.path(), nullptr, counters)), IsEmpty());
    const auto file = Must(files.Create(path, counters));
    for (const std::string_view bytes : {"<", large.c_str(), ">"}) Must(file->Write(bytes));
    EXPECT_EQ(Must(files.Stat(path, counters)).type, FileInfo::kMissing);
    if (commit) Must(file->Commit());
  }
  EXPECT_EQ(Must(ReadWholeFile(files, path, counters)), "<" + large + ">");
  EXPECT_THAT(Names(Must(files.List(folder.path(), nullptr, counters))),
              UnorderedElementsAre("/a/b/c"));
}

TEST_F(FileSystemTest, FaultsComeWhereTheyAreAskedFor) {
  const std::string path = folder.Write("a", "abc");
  FaultyFileSystem faulty;
  faulty.FlipBit(path, 1);
  faulty.FailOperation(2);
  EXPECT_THAT(ErrorOf(ReadWholeFile(faulty, path, counters)), HasSubstr("injected"));
  EXPECT_EQ(Must(ReadWholeFile(faulty, path, counters)), "acc");
}

TEST_F(FileSystemTest, RemoteTasksRunAtOnceAndNest) {
  FaultyFileSystem remote;
  remote.PretendRemote();
  std::latch all_started(32);
  std::atomic<int> done = 0;
  Must(ForEachConcurrently(remote, 32, [&](int64_t) {
    all_started.arrive_and_wait();
    return ForEachConcurrently(remote, 20, [&](int64_t) {
      ++done;
      return arrow::Status::OK();
    });
  }));
  EXPECT_EQ(done, 32 * 20);
}

}  // namespace
}  // namespace hayfork
