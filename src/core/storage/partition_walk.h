#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_set.h"

namespace hayfork {

struct PartitionListing {
  /// In no order.
  std::vector<FileInfo> files;
  /// The folders that were ruled out, by path.
  std::vector<FileInfo> passed_over;
};

/// Lists `folder` as FileSystem::List does, but does not look into the partitions that `options`
/// rule out. It goes down a level at a time, in one round trip each, as far as partitions are
/// tested. `children` are those of `folder` if they have been listed already, and otherwise null.
arrow::Result<PartitionListing> ListPartitions(FileSystem& files, const std::string& folder,
                                               const std::vector<FileInfo>* children,
                                               const FileSetOptions& options,
                                               const FileSystem::ListFilter& skip,
                                               IoCounters& counters);

}  // namespace hayfork
