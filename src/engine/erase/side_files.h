// Removes the checksum and summary files that other tools keep about a data file, which would be
// wrong once it changes. Readers do without them, so they are removed before the data file changes.

#pragma once

#include <set>
#include <span>
#include <string>

#include <arrow/result.h>

#include "engine/erase/file_edits.h"

namespace hayfork {

/// Finds each `_metadata` that repeats the statistics and offsets of a file that is to be edited.
/// Fails if one lies outside the table's root, where an erasure removes nothing.
arrow::Result<std::set<std::string>> FindStaleSummaries(const FolderTable& table,
                                                        std::span<const FileEdit> edits,
                                                        const ReadContext& context);

/// Removes the stale `summaries`, and Hadoop's checksums of them and of the edit's file.
arrow::Status RemoveSideFiles(FileSystem& files, const FileEdit& edit,
                              const std::set<std::string>& summaries, const ReadContext& context);

}  // namespace hayfork
