// Judges and rewords the errors of requests to S3. Arrow reports their causes only as text.

#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/status.h>

#include "core/storage/object_store/http_client.h"
#include "core/storage/object_store/s3/s3_options.h"

namespace hayfork {

// These three say whether a request that has failed may succeed if it is sent again.
bool IsWorthRetrying(const ConnectionFault& fault, int64_t retries);
bool IsWorthRetrying(int http_status, std::string_view error);
/// `sdk_would_retry` is the AWS SDK's own opinion of the error that has this name and message.
bool IsWorthRetrying(std::string_view name, std::string_view message, bool sdk_would_retry,
                     int64_t retries);

// These two implement ObjectStore::Explain for a client with the resolved `options`.
arrow::Status ExplainS3Error(const S3Options& options, std::string_view action,
                             std::string_view path, const arrow::Status& status);
arrow::Status ExplainS3Error(const S3Options& options, std::string_view action,
                             std::string_view path, const ConnectionFault& fault);

}  // namespace hayfork
