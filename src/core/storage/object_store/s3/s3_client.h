// Sets up Arrow's S3 client: it starts and stops the AWS SDK, limits retries, and rewords errors.
// It also sends the few requests that Arrow cannot, such as a listing with ETags.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/filesystem/type_fwd.h>
#include <arrow/result.h>
#include <arrow/util/type_fwd.h>

#include "core/storage/object_store/s3/s3_call.h"
#include "core/storage/object_store/s3/s3_options.h"

namespace arrow::fs {
class S3FileSystem;
}

namespace hayfork {

class S3Client {
 public:
  /// Starts the AWS SDK if nothing in the process has. Sends no request.
  static arrow::Result<std::unique_ptr<const S3Client>> Make(const S3Options& options);

  S3Client(std::shared_ptr<arrow::internal::ThreadPool> threads,
           std::shared_ptr<arrow::fs::S3FileSystem> files, S3Options options);

  /// Returns Arrow's file system, which takes paths as `bucket/key`.
  arrow::fs::FileSystem& files() const;

  /// Sends a request with the credentials, proxy and retries that Arrow's have, and returns the
  /// body of the reply. An error is worded as by Explain.
  arrow::Result<std::string> Send(std::string_view action, std::string_view path,
                                  const S3Call& call) const;

  /// Implements ObjectStore::Explain. Arrow reports the cause only as text, which this matches.
  arrow::Status Explain(std::string_view action, std::string_view path,
                        const arrow::Status& status) const;

 private:
  /// Returns the options with the region and the credentials that the AWS SDK has found.
  S3Options CurrentOptions() const;
  arrow::Status ExplainFault(std::string_view action, std::string_view path,
                             const ConnectionFault& fault) const;

  /// Arrow opens as many connections as this has threads.
  const std::shared_ptr<arrow::internal::ThreadPool> threads_;
  const std::shared_ptr<arrow::fs::S3FileSystem> files_;
  const S3Options options_;
  mutable HttpClient http_;
};

}  // namespace hayfork
