// A listing may leave out partitions only if the table stays the same but for their rows: with the
// same columns, of the same types. The packs tell what those partitions hold.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/snapshot/folder/folder_table.h"
#include "core/storage/file_set.h"

namespace hayfork {

struct UnlistedPartitions {
  /// The folders that were passed over, and of which no pack knows a file. On a local disk, also
  /// those that have gained a file.
  std::vector<std::string> unknown;
  /// For FileSet::partition_samples. Nothing if some folders are unknown, or on any other doubt.
  std::optional<std::vector<FileInfo>> partition_samples;
};

arrow::Result<UnlistedPartitions> RecallUnlisted(FileSystem& storage, const FileSet& listed,
                                                 const IndexHome& home, const ReadContext& context);

/// Whether the rows in each of `folders` would have the value by which PartitionFilter judged it.
/// A column that the files have too may give it another meaning, or take its place.
bool ReadsAsNamed(std::span<const FileInfo> folders, const FolderTable& table);

}  // namespace hayfork
