// Removes the partition folders that an erasure leaves without rows, since a name such as
// `email=ada@example.com` is itself an erased value.

#pragma once

#include <set>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/storage/read_context.h"

namespace hayfork {

/// Leaves a note beside a local folder that is about to lose its files. If the process dies, the
/// note tells the next erasure to remove the folder.
void NoteEmptiedPartition(const std::string& folder);

/// Removes `folders` and the noted folders under `root`, with their indexes, their writers' markers
/// and the links under `root` that lead into them. A folder that holds anything else stays. Returns
/// a sentence about each of those.
arrow::Result<std::vector<std::string>> RemoveEmptiedPartitions(FileSystem& files,
                                                                const std::string& root,
                                                                std::set<std::string> folders,
                                                                const ReadContext& context);

}  // namespace hayfork
