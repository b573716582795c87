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
  SideFiles(FileSystem& files, const std::string& root, const ReadContext& context)
      : files_(files), root_(root), context_(context) {}

  /// Finds each `_metadata` that repeats the statistics and offsets of the file at `path`. Fails if
  /// one lies outside the table's root, where an erasure removes nothing.
  arrow::Status FindSummaries(const std::string& path);
  const std::set<std::string>& stale_summaries() const { return stale_; }

  /// Removes Hadoop's checksum of the file at `path`, and the summaries that have been found.
  arrow::Status RemoveFor(const std::string& path);

 private:
  arrow::Status RemoveChecksum(const std::string& path);
  /// Returns the paths that a `_metadata` file names, relative to its folder. A row group without a
  /// path gives "".
  arrow::Result<std::set<std::string>> ReadSummary(const std::string& path);

  FileSystem& files_;
  const std::string& root_;
  const ReadContext& context_;
  std::set<std::string> stale_;
  /// The results of ReadSummary, by its argument.
  std::map<std::string, std::set<std::string>> summaries_;
};

}  // namespace hayfork
