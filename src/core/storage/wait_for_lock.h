// Waits for locks that other processes hold. The wait can be cancelled.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include <arrow/result.h>

#include "core/storage/disk.h"
#include "core/storage/read_context.h"

namespace hayfork {

/// Calls `try_lock` until it returns true, with pauses of random length. A long wait gives one
/// warning, which names `path`.
arrow::Status RetryUntilLocked(const std::string& path, const ReadContext& context,
                               const std::function<arrow::Result<bool>()>& try_lock);

/// Locks a local file or folder, which must exist. The lock ends with the process, however that
/// ends.
arrow::Result<std::unique_ptr<DiskLock>> WaitForLock(const std::string& path, Disk::LockMode mode,
                                                     const ReadContext& context);

}  // namespace hayfork
