// Runs INSERT, UPSERT, REPLACE, UPDATE and DELETE. DuckDB computes the rows from a query that is
// generated here. The table then checks them, and commits all or none. Each function returns the
// number of rows that it changed.

#pragma once

#include "sql/run/definitions.h"

namespace hayfork {

arrow::Result<int64_t> RunInsert(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Insert& insert);
arrow::Result<int64_t> RunUpdate(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Update& update);
arrow::Result<int64_t> RunDelete(Engine& engine, const ExecutionPtr& execution,
                                 const ast::Delete& erase);

}  // namespace hayfork
