// The catalog as rows, for the SHOW statements and information_schema.

#pragma once

#include <memory>
#include <span>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "catalog/catalog.h"

namespace hayfork {

using RowsResult = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;

RowsResult ListTables(const CatalogSnapshot& catalog);
/// Of one table, or with null of all.
RowsResult ListIndexes(const CatalogSnapshot& catalog, const CatalogEntry* only);
RowsResult DescribeTable(const TableDefinition& table);
/// A statement that makes the table, without its rows, or the view.
RowsResult CreateStatementOf(const CatalogEntry& entry);

RowsResult InformationSchemaTables(const CatalogSnapshot& catalog);
RowsResult InformationSchemaColumns(const CatalogSnapshot& catalog);

/// One column of text.
RowsResult TextRows(const std::string& column, std::span<const std::string> lines);

}  // namespace hayfork
