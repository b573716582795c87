// A table's definition as durable stores keep it. docs/database-format.md describes it.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/table/definition.h"

namespace hayfork {

/// JSON. The caller gives it a checksum.
arrow::Result<std::string> EncodeTableDefinition(const TableDefinition& definition);
arrow::Result<TableDefinition> DecodeTableDefinition(std::string_view text);

/// Arrow's own serialisation, in base 64.
arrow::Result<std::string> EncodeSchema(const arrow::Schema& schema);
arrow::Result<std::shared_ptr<arrow::Schema>> DecodeSchema(std::string_view text);

}  // namespace hayfork
