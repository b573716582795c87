// Encodes tasks and their reports for another process of the same release, which calls
// RunEncodedTask (maintenance.h). These bytes are never stored.

#pragma once

#include <string_view>

#include <arrow/result.h>

#include "core/index/pack/update/index_task.h"

namespace hayfork::packs {

EncodedTask EncodeTask(const IndexTask& task, const DataListing& listing);

arrow::Result<TaskReport> DecodeReport(std::string_view reply, const DataListing& listing);

}  // namespace hayfork::packs
