#pragma once

#include <string_view>

#include <arrow/status.h>

namespace hayfork::packs {

/// Makes the error for an index file whose bytes are not those that were written. `cause` is a
/// clause such as "a block fails its checksum".
arrow::Status Damaged(std::string_view cause);
bool IsDamaged(const arrow::Status& status);

}  // namespace hayfork::packs
