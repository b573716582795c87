// Functions on paths, both local (`/data/logs`) and in an object store (`scheme://bucket/logs`).

#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

namespace hayfork {

/// Returns the letters and digits before `://`, or "" if the path does not start that way.
std::string_view SchemeOf(std::string_view path);

/// Whether `path` is in an object store, by the table in object_store/schemes.h.
bool IsRemotePath(std::string_view path);

/// Returns the one spelling of a path: absolute, without `.`, `..`, doubled slashes or a closing
/// slash. It understands `~/` and `file://`. In an object store those are ordinary characters of a
/// key, so only the scheme and closing slashes change. The functions below take normalised paths.
arrow::Result<std::string> NormalizePath(std::string_view path);

/// Returns the folder above `path`, or "" for `/` and for a bucket.
std::string_view ParentPath(std::string_view path);

/// Returns the text after the last slash.
inline std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string JoinPath(std::string_view folder, std::string_view name);

/// Whether `path` is `folder` or lies under it.
bool IsWithin(std::string_view path, std::string_view folder);

}  // namespace hayfork
