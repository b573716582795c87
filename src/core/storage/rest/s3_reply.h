// Reads the XML of S3's replies.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <arrow/result.h>

namespace hayfork {

/// One reply to ListObjectsV2.
struct KeyPage {
  struct Object {
    std::string key;
    int64_t size = 0;
    int64_t modified_ns = 0;
    /// Empty if the server tells none.
    std::string etag;
  };

  std::vector<Object> objects;
  /// Each ends in the delimiter.
  std::vector<std::string> prefixes;
  /// Asks for the next page. It is empty on the last.
  std::string next_token;
};

arrow::Result<KeyPage> ParseKeyPage(const std::string& xml);

/// Returns "code: message" from the body of an error, or nothing if it has another form.
std::string ParseS3Error(const std::string& xml);

}  // namespace hayfork
