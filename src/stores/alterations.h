// The changes that ALTER TABLE makes to a definition. After an error, the definition may be half
// changed and must be thrown away.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/status.h>

#include "core/table/definition.h"

namespace hayfork {

/// Adds a column. The existing rows get `earlier_value`, which ColumnOrigin describes.
arrow::Status AddColumn(TableDefinition& table, const std::shared_ptr<arrow::Field>& column,
                        std::string default_value, std::shared_ptr<arrow::Array> earlier_value);
arrow::Status DropColumn(TableDefinition& table, std::string_view name);

arrow::Status DropIndex(TableDefinition& table, std::string_view name);
arrow::Status RenameIndex(TableDefinition& table, std::string_view name,
                          const std::string& new_name);
/// Sets some of an index's parameters. The others keep their values.
arrow::Status SetIndexParameters(TableDefinition& table, std::string_view name,
                                 const IndexParameters& parameters);

/// Adds or drops the Bloom filter on a row table's whole key. It adds none if there is one already.
arrow::Status SetKeyFilter(TableDefinition& table, bool enabled);

}  // namespace hayfork
