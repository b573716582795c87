// Recognises Delta Lake, Iceberg and Hudi tables. Their folders keep the files of deleted and
// replaced rows, and only their logs tell which count.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "io/file_system.h"

namespace hayfork {

struct LakeTable {
  std::string folder;
  std::string_view format;

  /// Why `path` cannot be read as plain files.
  arrow::Status Refuse(std::string_view path) const;
};

/// Iceberg's log. Unlike the others it has an everyday name, so what counts is the files in it.
inline constexpr std::string_view kIcebergLog = "metadata";

/// The table that an entry of `folder`'s listing gives away, if any.
std::optional<LakeTable> LakeTableOfEntry(std::string_view folder, std::string_view relative_path,
                                          FileInfo::Type type);

/// Where the log of a table that holds one of these normalised paths would be, each place once.
std::vector<std::string> LakeLogsAbove(std::span<const std::string> paths);

/// The table whose log is at such a place, if any. Takes one request.
arrow::Result<std::optional<LakeTable>> ProbeLakeLog(FileSystem& files, const std::string& log,
                                                     IoCounters& counters);

}  // namespace hayfork
