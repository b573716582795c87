// Recognises the tables that have a log of their own: Delta Lake, Iceberg, Hudi, Paimon, DuckLake,
// Hive's transactional tables and the output of a Spark stream. Their folders keep the files of
// deleted, replaced and uncommitted rows, and only the log tells which files count.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"

namespace hayfork {

struct LakeTable {
  std::string folder;
  std::string_view format;

  /// Returns the error that says why `path` cannot be read as plain files.
  arrow::Status Refuse(std::string_view path) const;
};

/// Iceberg's log. Unlike the others it has an everyday name, so what counts is the files in it.
inline constexpr std::string_view kIcebergLog = "metadata";

/// Returns the table that an entry of `folder`'s listing gives away, if any.
std::optional<LakeTable> LakeTableOfEntry(std::string_view folder, std::string_view relative_path,
                                          FileInfo::Type type);

/// Returns the places where a Delta Lake, Iceberg or Hudi table would keep its log if it held one
/// of these normalised paths. Each place comes once.
std::vector<std::string> LakeLogsAbove(std::span<const std::string> paths);

/// Returns the table whose log is at `log`, if any, in one request. Fails with IsAccessDenied if
/// that place may not be listed.
arrow::Result<std::optional<LakeTable>> ProbeLakeLog(FileSystem& files, const std::string& log,
                                                     IoCounters& counters);

/// Fails if any of `found`, which were listed under `root`, belongs to a table with a log, or is a
/// link into one. It sends a remote request only to confirm a name that such a table would use.
///
/// `hidden_logs` are those of LakeLogsAbove that could not be listed. It also fails if a table
/// there could have files with these names, since their rows then cannot be vouched for.
arrow::Status RefuseLakeFiles(FileSystem& files, const std::string& root,
                              std::span<const FileInfo> found,
                              std::span<const std::string> hidden_logs, IoCounters& counters);

}  // namespace hayfork
