// Reads the XML of S3's replies.

#pragma once

#include <string>

#include <arrow/result.h>

#include "core/storage/object_store/object_store.h"

namespace hayfork {

/// Parses one reply to ListObjectsV2.
arrow::Result<KeyPage> ParseKeyPage(const std::string& xml);

/// Returns "code: message" from the body of an error, or nothing if it has another form.
std::string ParseS3Error(const std::string& xml);

}  // namespace hayfork
