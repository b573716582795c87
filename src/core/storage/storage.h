#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "core/storage/object_store/schemes.h"

namespace hayfork {

/// Keeps a database's file systems, so that its statements share connections. Any thread may use
/// it.
class Storage {
 public:
  /// Returns the file system for `path`, without sending a request. The same scheme and options
  /// always give the same object, so the environment is read only the first time.
  arrow::Result<std::shared_ptr<FileSystem>> For(std::string_view path,
                                                 const StorageOptions& options = {});

  /// Serves local paths from `files` from now on. Tests use this to count reads and inject faults.
  void ReplaceLocal(std::shared_ptr<FileSystem> files);

 private:
  std::mutex mutex_;
  std::shared_ptr<FileSystem> local_{std::shared_ptr<void>(), &LocalFileSystem()};
  std::map<std::pair<const Scheme*, StorageOptions>, std::shared_ptr<FileSystem>> remote_;
};

}  // namespace hayfork
