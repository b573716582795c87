#include "core/text/clean_copies.h"

#include <filesystem>

#include <arrow/io/file.h>

#include "core/base/error.h"
#include "core/storage/path.h"
#include "core/storage/temporary_folder.h"

namespace hayfork {

arrow::Result<std::string> CleanCopies::Add(const std::string& original, const NextBlock& next) {
  constexpr size_t kWriteBytes = 256 << 10;
  constexpr std::string_view kPlace = "cannot write a clean copy in TMPDIR";
  if (!folder_) {
    ARROW_ASSIGN_OR_RAISE(folder_, At(kPlace, MakeTemporaryFolder("text", above_ ? *above_ : "")));
  }
  std::string path = *folder_;
  for (const std::filesystem::path& name : std::filesystem::path(original).parent_path()) {
    if (name.native().find('=') != std::string::npos) path = JoinPath(path, name.native());
  }
  std::error_code told_by_open;
  std::filesystem::create_directories(path, told_by_open);
  path = JoinPath(path, fmt::format("{}.copy", paths_.size()));
  ARROW_ASSIGN_OR_RAISE(const auto output, At(kPlace, arrow::io::FileOutputStream::Open(path)));
  std::string text;
  for (bool more = true; more;) {
    ARROW_ASSIGN_OR_RAISE(more, next(text));
    if (more && text.size() < kWriteBytes) continue;
    ARROW_RETURN_NOT_OK(At(kPlace, output->Write(text)));
    text.clear();
  }
  ARROW_RETURN_NOT_OK(At(kPlace, output->Close()));
  return paths_.emplace_back(path, original).first;
}

}  // namespace hayfork
