// A listing may leave out partitions only if the table stays the same but for their rows: with the
// same columns, of the same types. The packs tell what those partitions hold.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_snapshot.h"

namespace hayfork {

/// An object store lists this many keys in one request. For a table of no more files, leaving out
/// partitions would save nothing.
inline constexpr int64_t kMostFilesListedInFull = 1000;

/// Returns the outline of a table as its packs know it. `top` is a listing that has stopped at the
/// partitions. Returns null if the table is small, or if the packs cannot tell.
arrow::Result<std::shared_ptr<const FolderOutline>> RecallOutline(const FileSource& source,
                                                                  const FileSet& top,
                                                                  const IndexHome& home,
                                                                  const ReadContext& context);

struct UnlistedPartitions {
  /// The folders that were passed over, and of which no pack knows a file. On a local disk, also
  /// those that have gained a file.
  std::vector<std::string> unknown;
  /// The value for FileSet::partition_samples. It is absent if some folders are unknown, or if the
  /// packs cannot be relied on for another reason.
  std::optional<std::vector<FileInfo>> partition_samples;
};

/// Asks the packs about the partitions that `listed` has passed over.
arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home, const ReadContext& context);

}  // namespace hayfork
