#pragma once

#include <memory>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace hayfork {

/// Reads a record batch of Arrow IPC into memory of its own, and checks every offset and count.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadStoredBatch(
    const std::shared_ptr<arrow::Schema>& schema, std::string_view bytes);

}  // namespace hayfork
