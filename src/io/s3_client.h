// Arrow's S3 client, set up for Hayfork: its start and end, its retries, and its errors.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

#include "io/s3_options.h"

namespace hayfork {

class S3Client {
 public:
  /// Starts the AWS SDK if nothing in the process has. Sends no request.
  static arrow::Result<std::shared_ptr<const S3Client>> Make(const S3Options& options);

  S3Client(std::shared_ptr<arrow::internal::ThreadPool> threads,
           std::shared_ptr<arrow::fs::FileSystem> files, S3Options options)
      : threads_(std::move(threads)), files_(std::move(files)), options_(std::move(options)) {}
  ~S3Client();
  S3Client(const S3Client&) = delete;
  S3Client& operator=(const S3Client&) = delete;

  /// Takes paths as `bucket/key`.
  arrow::fs::FileSystem& files() const { return *files_; }

  /// Turns Arrow's error into "cannot `action` `path`: cause; way out", without any secret.
  /// IsNotFound and IsAccessDenied hold where they apply.
  arrow::Status Explain(std::string_view action, std::string_view path,
                        const arrow::Status& status) const;

  template <typename T>
  arrow::Result<T> Explain(std::string_view action, std::string_view path,
                           arrow::Result<T> result) const {
    if (result.ok()) return result;
    return Explain(action, path, result.status());
  }

 private:
  /// Arrow runs listings on these.
  const std::shared_ptr<arrow::internal::ThreadPool> threads_;
  const std::shared_ptr<arrow::fs::FileSystem> files_;
  const S3Options options_;
};

}  // namespace hayfork
