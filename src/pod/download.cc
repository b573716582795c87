#include "pod/download.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {

arrow::Result<std::unique_ptr<Download>> Download::Fetch(const DatasetFiles& remote) {
  // With the size of a block, this bounds the memory used.
  constexpr int kFilesAtOnce = 16;
  ARROW_ASSIGN_OR_RAISE(auto folder, At(remote.root, MakeTemporaryFolder("download")));
  auto download = std::make_unique<Download>(remote, std::move(folder));
  ARROW_RETURN_NOT_OK(ParallelFor(std::ssize(remote.files), kFilesAtOnce,
                                  [&](int64_t i) { return download->Copy(i); }));
  return download;
}

Download::Download(const DatasetFiles& remote, std::shared_ptr<const std::string> folder)
    : remote_(remote), folder_(std::move(folder)), copies_(remote.files.size()) {}

arrow::Status Download::Copy(size_t index) {
  constexpr int64_t kBlockBytes = 16 << 20;
  const FileInfo& file = remote_.files[index];
  // A key may hold `..`, or a name too long for a disk, so none of it is kept.
  const std::string path =
      fmt::format("{}/{}.copy{}", *folder_, index, CompressionEnding(file.path));

  const std::string place = fmt::format("cannot keep a copy of \"{}\" in TMPDIR", file.path);
  ARROW_ASSIGN_OR_RAISE(const auto output, At(place, arrow::io::FileOutputStream::Open(path)));
  ARROW_ASSIGN_OR_RAISE(const auto input, remote_.file_system.Open(file, remote_.counters));
  for (int64_t done = 0; done < file.size; done += kBlockBytes) {
    ARROW_ASSIGN_OR_RAISE(
        const auto block,
        input->Read({done, std::min(kBlockBytes, file.size - done)}, remote_.counters));
    ARROW_RETURN_NOT_OK(At(place, output->Write(block)));
  }
  ARROW_RETURN_NOT_OK(input->CheckUnchanged(remote_.counters));
  ARROW_RETURN_NOT_OK(At(place, output->Close()));
  return LocalFileSystem().Stat(path, remote_.counters).Value(&copies_[index]);
}

std::string Download::WithRemotePaths(std::string message) const {
  const auto rename = [&](const std::string& copy, const std::string& original) {
    for (size_t at = 0; (at = message.find(copy, at)) != std::string::npos; at += original.size()) {
      message.replace(at, copy.size(), original);
    }
  };
  for (size_t i = 0; i < copies_.size(); ++i) {
    rename(copies_[i].path, remote_.files[i].path);
  }
  rename(*folder_, remote_.root);
  return message;
}

}  // namespace hayfork
