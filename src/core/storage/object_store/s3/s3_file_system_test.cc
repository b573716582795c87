// tests/e2e/test_s3.py runs these against a server, which the AWS variables name.

#include <random>

#include <fmt/format.h>

#include "core/storage/file_set.h"
#include "core/storage/index_place.h"
#include "core/storage/object_store/environment.h"
#include "core/storage/storage.h"
#include "support/arrow_data.h"
#include "support/whole_file.h"

namespace hayfork {
namespace {

class S3FileSystemTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string bucket = FirstVariable({"HAYFORK_TEST_BUCKET"});
    if (bucket.empty()) GTEST_SKIP() << "pytest runs this, with a server";
    root = fmt::format("s3://{}/{}", bucket,
                       ::testing::UnitTest::GetInstance()->current_test_info()->name());
    files = Must(storage.For(root));
  }

  FileInfo Put(const std::string& name, std::string_view content) {
    const auto file = Must(files->Create(root + name, counters));
    Must(file->Write(content));
    Must(file->Commit());
    return Must(files->Stat(root + name, counters));
  }

  Storage storage;
  std::shared_ptr<FileSystem> files;
  std::string root;
  IoCounters counters;
};

TEST_F(S3FileSystemTest, AFileAppearsWholeOrNotAtAll) {
  std::mt19937 random(1);
  std::string large(11 << 20, ' ');
  for (size_t i = 0; i < large.size(); i += 997) large[i] = static_cast<char>(random());
  for (const auto& [name, content] :
       {std::pair<std::string, std::string>{"/empty", ""}, {"/small", "abc"}, {"/large", large}}) {
    for (const bool commit : {false, true}) {
      EXPECT_EQ(Must(files->Stat(root + name, counters)).type, FileInfo::kMissing);
      const auto file = Must(files->Create(root + name, counters));
      Must(file->Write(content));
      if (commit) Must(file->Commit());
    }
    EXPECT_TRUE(Must(ReadWholeFile(*files, root + name, counters)) == content);
  }
}

TEST_F(S3FileSystemTest, EveryWayToAFileGivesOneIdentity) {
  const FileInfo stated = Put("/a/b", "abc");
  const std::vector<FileInfo> listed = Must(files->List(root + "/", nullptr, counters));
  ASSERT_EQ(listed.size(), 1);
  EXPECT_EQ(listed[0].path, stated.path);
  EXPECT_EQ(listed[0].identity, stated.identity);
  const auto opened = Must(files->Open(stated.path, counters));
  EXPECT_EQ(opened->info().identity, stated.identity);
  EXPECT_THAT(opened->info().version, ::testing::HasSubstr("900150983cd24fb0"));  // MD5
  EXPECT_EQ(Must(files->ListChildren(root, counters)).at(0).type, FileInfo::kFolder);
  EXPECT_TRUE(IsNotFound(files->List(root + "/c", nullptr, counters).status()));
  EXPECT_TRUE(IsNotFound(files->Open(root + "/c", counters).status()));
}

TEST_F(S3FileSystemTest, OnlyReadsSendRequests) {
  const FileInfo listed = Put("/a", "ab" + std::string(200'000, '-') + "yz");
  const std::vector<arrow::io::ReadRange> ranges = {{200'002, 2}, {0, 1}, {1, 1}};
  for (const bool checked : {false, true}) {
    IoCounters used;
    const auto file =
        Must(checked ? files->Open(listed, used) : files->OpenImmutable(listed, used));
    EXPECT_EQ(used.requests, 0);
    const auto read = Must(file->ReadRanges(ranges, used));
    EXPECT_EQ(read[0]->ToString() + read[1]->ToString() + read[2]->ToString(), "yzab");
    EXPECT_EQ(used.requests, checked ? 3 : 2);
  }
}

TEST_F(S3FileSystemTest, AReplacedOrRemovedFileReadsAsChanged) {
  const auto changed = [&](const arrow::Result<std::shared_ptr<InputFile>>& file) {
    return IsChangedFile(Must(file)->Read({2, 1}, counters).status());
  };
  const auto open = files->Open(Put("/a", "old"), counters);
  EXPECT_FALSE(changed(open));
  const FileInfo listed = Put("/a", "new");
  EXPECT_TRUE(changed(open));
  EXPECT_FALSE(changed(files->Open(listed, counters)));
  EXPECT_NE(listed.identity, (*open)->info().identity);

  Put("/a", "longer");
  EXPECT_TRUE(changed(files->Open(listed, counters)));
  Put("/a", "s");
  EXPECT_TRUE(changed(files->OpenImmutable(listed, counters)));
  Must(files->Remove(listed.path, counters));
  Must(files->Remove(listed.path, counters));
  EXPECT_TRUE(changed(files->Open(listed, counters)));
  EXPECT_TRUE(changed(files->OpenImmutable(listed, counters)));
}

TEST_F(S3FileSystemTest, FindsTheNearestIndexFolderThatHoldsAFile) {
  Put(".hayfork/pack", "1");
  Must(files->Remove(Put("/a.hayfork/pack", "2").path, counters));
  const auto found = Must(FindIndexPlace(*files, IndexPlaces(root + "/a/b"), counters));
  ASSERT_TRUE(found);
  EXPECT_EQ(found->data_root, root);
  EXPECT_EQ(found->files.at(0).path, root + ".hayfork/pack");
}

}  // namespace
}  // namespace hayfork
