// Removes the checksum and summary files that other tools keep about a data file, which would be
// wrong once it changes. Readers do without them, so they are removed before the data file changes.

#pragma once

#include <map>
#include <set>
#include <string>

#include <arrow/status.h>

#include "core/storage/read_context.h"

namespace hayfork {

class SideFiles {
 public:
  /// The arguments must outlive this.
  SideFiles(FileSystem& files, const ReadContext& context) : files_(files), context_(context) {}

  /// Removes Hadoop's checksum of the file at `path`, and each `_metadata` above it that repeats
  /// the statistics and offsets of its row groups.
  arrow::Status RemoveFor(const std::string& path);

 private:
  arrow::Status RemoveChecksum(const std::string& path);
  /// Returns the paths that a `_metadata` file names, relative to its folder. A row group without a
  /// path gives "".
  arrow::Result<std::set<std::string>> ReadSummary(const std::string& path);

  FileSystem& files_;
  const ReadContext& context_;
  /// The results of ReadSummary, by its argument.
  std::map<std::string, std::set<std::string>> summaries_;
};

}  // namespace hayfork
