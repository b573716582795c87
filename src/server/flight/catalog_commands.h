// Answers Flight SQL's commands that ask about the server and its tables.

#pragma once

#include <memory>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "catalog/catalog.h"
#include "server/flight/messages.h"
#include "server/keys.h"

namespace hayfork {

/// Returns the rows in the schema and order that the specification gives, or null if the command is
/// not about the catalog.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> AnswerCatalogCommand(
    const Command& command, const CatalogSnapshot& catalog, Access access);

/// Returns the columns that `SELECT *` gives for a table or a view.
arrow::Result<std::shared_ptr<arrow::Schema>> ServedColumns(const CatalogEntry& entry);

}  // namespace hayfork
