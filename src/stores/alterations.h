// What ALTER TABLE does to a definition. After an error, the definition is of no further use.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/status.h>

#include "core/table/definition.h"

namespace hayfork {

/// The rows that are there already get `earlier_value`, as in ColumnOrigin.
arrow::Status AddColumn(TableDefinition& table, const std::shared_ptr<arrow::Field>& column,
                        std::string default_value, std::shared_ptr<arrow::Array> earlier_value);
arrow::Status DropColumn(TableDefinition& table, std::string_view name);

arrow::Status DropIndex(TableDefinition& table, std::string_view name);
arrow::Status RenameIndex(TableDefinition& table, std::string_view name,
                          const std::string& new_name);
/// Other parameters keep their values.
arrow::Status SetIndexParameters(TableDefinition& table, std::string_view name,
                                 const IndexParameters& parameters);

/// Adds a row table's filter on its whole key, unless there is one, or else drops it.
arrow::Status SetKeyFilter(TableDefinition& table, bool enabled);

}  // namespace hayfork
