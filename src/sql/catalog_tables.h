// The catalog as rows, for the SHOW statements and information_schema.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "catalog/catalog.h"
#include "core/snapshot/folder/folder_table.h"
#include "sql/dialect.h"

namespace hayfork {

using RowsResult = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;

RowsResult ListTables(const CatalogSnapshot& catalog);
/// `tables` have their names.
RowsResult ListIndexes(std::span<const CatalogEntry> tables);
/// With further columns, for how much of the table each covers.
RowsResult ListFileIndexes(const std::string& name, const FolderTable& table);
RowsResult DescribeTable(const TableDefinition& table);
/// A statement that makes the table, without its rows, or the view.
RowsResult CreateStatementOf(const CatalogEntry& entry, Dialect dialect);

RowsResult InformationSchemaTables(const CatalogSnapshot& catalog);
RowsResult InformationSchemaColumns(const CatalogSnapshot& catalog);

/// One row of numbers, with their columns' names.
RowsResult CountsRow(const std::vector<std::pair<std::string, int64_t>>& counts);

/// One column of text.
RowsResult TextRows(const std::string& column, std::span<const std::string> lines);

}  // namespace hayfork
