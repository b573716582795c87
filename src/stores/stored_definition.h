// Encodes definitions, schemas and batches for the durable stores. docs/database-format.md
// describes the formats.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/table/definition.h"

namespace hayfork {

/// Encodes a definition as JSON. The caller must protect it with a checksum.
arrow::Result<std::string> EncodeTableDefinition(const TableDefinition& definition);
arrow::Result<TableDefinition> DecodeTableDefinition(std::string_view text);

/// Encodes a schema in Arrow's IPC format, and that in base 64.
arrow::Result<std::string> EncodeSchema(const arrow::Schema& schema);
arrow::Result<std::shared_ptr<arrow::Schema>> DecodeSchema(std::string_view text);

/// Reads a record batch of Arrow IPC into memory of its own, and checks every offset and count.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadStoredBatch(
    const std::shared_ptr<arrow::Schema>& schema, std::string_view bytes);

}  // namespace hayfork
