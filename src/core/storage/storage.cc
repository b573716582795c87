#include "core/storage/storage.h"

#include "core/storage/object_store/object_store.h"
#include "core/storage/path.h"

namespace hayfork {

arrow::Result<std::shared_ptr<FileSystem>> Storage::For(std::string_view path,
                                                        const StorageOptions& options) {
  if (!SchemeOf(path).empty()) ARROW_RETURN_NOT_OK(NormalizePath(path));
  const Scheme* const scheme = FindScheme(path);
  const std::scoped_lock lock(mutex_);
  if (scheme == nullptr) return local_;
  const std::pair key(scheme, options);
  if (const auto known = remote_.find(key); known != remote_.end()) return known->second;
  ARROW_ASSIGN_OR_RAISE(auto store, scheme->connect(options));
  return remote_[key] = MakeObjectFileSystem(std::move(store));
}

void Storage::ReplaceLocal(std::shared_ptr<FileSystem> files) {
  const std::scoped_lock lock(mutex_);
  local_ = std::move(files);
}

}  // namespace hayfork
