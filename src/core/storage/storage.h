#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "core/storage/s3_options.h"

namespace hayfork {

/// A database's file systems, so that its statements share connections. Any thread may use it.
class Storage {
 public:
  /// The file system that takes `path`, whole. Sends no request. The same options give the same
  /// object for as long as this lasts; the environment is read when they first come.
  arrow::Result<std::shared_ptr<FileSystem>> For(std::string_view path,
                                                 const S3Options& options = {});

  /// For tests: `files` serves local paths from now on.
  void ReplaceLocal(std::shared_ptr<FileSystem> files);

 private:
  std::mutex mutex_;
  std::shared_ptr<FileSystem> local_{std::shared_ptr<void>(), &LocalFileSystem()};
  std::map<S3Options, std::shared_ptr<FileSystem>> remote_;
};

}  // namespace hayfork
