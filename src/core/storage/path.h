// Paths, local (`/data/logs`) and on S3 (`s3://bucket/logs`).

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

inline constexpr std::string_view kS3Scheme = "s3://";

/// The `s3` of `s3://bucket`; empty for a local path.
std::string_view SchemeOf(std::string_view path);

/// Also true of Hadoop's spellings, `s3a://` and `s3n://`, which NormalizePath rewrites.
bool IsS3Path(std::string_view path);

/// The one spelling of a path: absolute, without `.`, `..`, doubled slashes or a closing slash.
/// `~/` and `file://` are understood. On S3, where these are ordinary characters of a key, only
/// closing slashes go. The functions below take such paths.
arrow::Result<std::string> NormalizePath(std::string_view path);

/// Empty above `/` and above a bucket.
std::string_view ParentPath(std::string_view path);

/// What follows the last slash.
inline std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string JoinPath(std::string_view folder, std::string_view name);

/// Whether `path` is `folder` or lies under it.
bool IsWithin(std::string_view path, std::string_view folder);

}  // namespace hayfork
