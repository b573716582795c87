// Which files under a path hold a table's data.

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "io/file_system.h"

namespace hayfork {

/// `root` itself if it is a file. If it is a folder, the files at any depth whose paths `wanted`
/// accepts, sorted by path. Hidden files and writers' own (`_SUCCESS`, `_temporary/`, `.crc`) are
/// passed over. The list may be empty.
arrow::Result<std::vector<FileInfo>> FindDataFiles(
    FileSystem& files, const FileInfo& root, const std::function<bool(std::string_view)>& wanted,
    IoCounters& counters);

}  // namespace hayfork
