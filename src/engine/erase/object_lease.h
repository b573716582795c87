#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/storage/disk.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Waits until no other erasure is about to replace the object at `path`, and keeps the others
/// waiting for as long as the result lives. Without this, two erasures could both find the object
/// unchanged, and the later upload would bring back the rows that the earlier one erased.
///
/// Each process writes an empty, hidden marker object beside the data and then lists the folder. It
/// holds the lease if it sees no other marker. A killed process's marker is ignored after a minute.
arrow::Result<std::unique_ptr<DiskLock>> LeaseObject(FileSystem& files, const std::string& path,
                                                     const ReadContext& context);

}  // namespace hayfork
