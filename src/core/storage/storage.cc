#include "core/storage/storage.h"

#include "core/storage/path.h"
#include "core/storage/s3_file_system.h"

namespace hayfork {

arrow::Result<std::shared_ptr<FileSystem>> Storage::For(std::string_view path,
                                                        const S3Options& options) {
  if (!SchemeOf(path).empty()) ARROW_RETURN_NOT_OK(NormalizePath(path));
  const std::scoped_lock lock(mutex_);
  if (!IsS3Path(path)) return local_;
  if (const auto known = remote_.find(options); known != remote_.end()) return known->second;
  ARROW_ASSIGN_OR_RAISE(auto files, MakeS3FileSystem(options));
  return remote_[options] = std::move(files);
}

void Storage::ReplaceLocal(std::shared_ptr<FileSystem> files) {
  const std::scoped_lock lock(mutex_);
  local_ = std::move(files);
}

}  // namespace hayfork
