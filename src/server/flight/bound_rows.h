// Reads and stores the rows of parameters that a client binds to a prepared statement.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/flight/types.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "hayfork/value.h"

namespace hayfork {

/// Reads the rows and validates them fully. Returns null if the client sent no columns.
arrow::Result<std::shared_ptr<arrow::Table>> ReadBoundRows(
    arrow::flight::MetadataRecordBatchReader& reader, int64_t most_bytes);

/// Returns the values of one row, or none if `rows` is null.
arrow::Result<std::vector<Value>> BoundValues(const arrow::Table* rows, int64_t row);

/// These two convert the rows to bytes for a Flight ticket, and back. Null is the empty string.
arrow::Result<std::string> SerializeBoundRows(const arrow::Table* rows);
arrow::Result<std::shared_ptr<arrow::Table>> ParseBoundRows(std::string_view bytes);

}  // namespace hayfork
