// Lets the command line keep the indexes of a table of files up to date without SQL statements.

#pragma once

#include <cstdint>
#include <string>

#include <arrow/result.h>

#include "core/snapshot/folder/file_source.h"
#include "core/snapshot/folder/file_store.h"
#include "hayfork/database.h"

namespace hayfork {

/// Returns the bytes that `SET index_memory` would make of `size`, or the default if it is empty.
arrow::Result<int64_t> ParseIndexMemory(const Database& database, const std::string& size);

FileStore& FileStoreOf(const Database& database);

}  // namespace hayfork
