#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/storage/file_system.h"
#include "core/storage/partition_filter.h"

namespace hayfork {

struct PartitionListing {
  /// In no order.
  std::vector<FileInfo> files;
  /// The folders that were ruled out, by path.
  std::vector<FileInfo> passed_over;
};

/// As FileSystem::List, without looking into the folders that `filter` rules out, unless they lie
/// within one of `kept`. Goes down a level at a time, in one round trip each, as far as partitions
/// are tested.
arrow::Result<PartitionListing> ListPartitions(FileSystem& files, const std::string& folder,
                                               const PartitionFilter& filter,
                                               std::span<const std::string> kept,
                                               const FileSystem::ListFilter& skip,
                                               IoCounters& counters);

}  // namespace hayfork
