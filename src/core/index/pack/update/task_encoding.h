// Chores and their reports as bytes, for another process of the same release. RunUpdateTask
// (maintenance.h) is the other end. Nothing here is ever stored.

#pragma once

#include <string_view>

#include <arrow/result.h>

#include "core/index/pack/update/index_task.h"

namespace hayfork::packs {

EncodedTask EncodeTask(const IndexTask& task, const DataListing& listing);

arrow::Result<TaskReport> DecodeReport(std::string_view reply, const DataListing& listing);

}  // namespace hayfork::packs
