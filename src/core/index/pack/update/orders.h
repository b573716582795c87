// Chores and their reports as bytes, for another process of the same release. RunUpdateTask
// (maintenance.h) is the other end. Nothing here is ever stored.

#pragma once

#include <string_view>

#include <arrow/result.h>

#include "core/index/pack/update/chore.h"

namespace hayfork::packs {

UpdateTask WriteOrder(const Chore& chore, const DataListing& listing);

arrow::Result<ChoreReport> ReadReport(std::string_view reply, const DataListing& listing);

}  // namespace hayfork::packs
