// Addresses and signs a request to S3, and reads the XML of its reply.

#pragma once

#include <ctime>
#include <map>
#include <string>

#include <arrow/result.h>

#include "core/storage/object_store/http_client.h"
#include "core/storage/object_store/object_store.h"
#include "core/storage/object_store/s3/s3_options.h"

namespace hayfork {

struct S3Call {
  std::string method;
  std::string bucket;
  /// This is empty for a request about the bucket.
  std::string key;
  /// The values are not URL-encoded yet.
  std::map<std::string, std::string> query;
};

/// Returns the HTTP request for `call`. `options` have been resolved, and name the region. If they
/// have a key, the request is signed with AWS Signature Version 4, as of `now`.
arrow::Result<HttpCall> AddressS3Call(const S3Call& call, const S3Options& options,
                                      std::time_t now);

/// Parses one reply to ListObjectsV2.
arrow::Result<KeyPage> ParseKeyPage(const std::string& xml);

/// Returns "code: message" from the body of an error, or nothing if it has another form.
std::string ParseS3Error(const std::string& xml);

}  // namespace hayfork
