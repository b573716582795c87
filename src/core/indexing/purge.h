// Purges every index folder that may hold values of a table's files, and not only the one that the
// table's queries use.

#pragma once

#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/index/pack/maintenance.h"
#include "core/snapshot/folder/file_store.h"

namespace hayfork {

/// An index folder to purge, and the data to list for it.
struct PurgeTarget {
  IndexHome home;
  FileSource source;
  /// What the packs know of files outside `source` is purged too.
  bool includes_other_files = false;
  PartitionMatcher partitions;
};

/// Finds the index folders of the source's root and of each folder above it, those that lie under
/// the root, and those of the files and folders to which links under the root lead. It looks beside
/// the data, and under each of `index_dirs`.
arrow::Result<std::vector<PurgeTarget>> FindPurgeTargets(Storage& storage, const FileSource& source,
                                                         std::span<const std::string> index_dirs,
                                                         IoCounters& counters,
                                                         const PartitionMatcher& partitions = {});

/// Purges each target, and adds up what was done. If one fails, the others are still purged.
arrow::Result<UpdateSummary> PurgeIndexes(FileStore& store, std::span<const PurgeTarget> targets,
                                          UpdateOptions options, const ReadContext& context);

}  // namespace hayfork
