// Runs the statements other than queries, SHOW and SET. Those that return a number give the count
// of rows that they changed.

#pragma once

#include <cstdint>
#include <memory>

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/run/change_table.h"

namespace hayfork {

// definitions.cc creates and drops tables and views.
arrow::Result<int64_t> RunStatement(Engine&, const ExecutionPtr&, const ast::CreateTable&);
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::CreateView&);
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::Drop&);

// alter_table.cc commits all of a statement's actions as one change of the table's definition.
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::AlterTable&);
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::AddIndex&);
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::DropIndex&);

// writes.cc has DuckDB compute the rows. The table then checks them, and commits all or none.
arrow::Result<int64_t> RunStatement(Engine&, const ExecutionPtr&, const ast::Insert&);
arrow::Result<int64_t> RunStatement(Engine&, const ExecutionPtr&, const ast::Update&);
arrow::Result<int64_t> RunStatement(Engine&, const ExecutionPtr&, const ast::Delete&);

// import.cc runs COPY FROM as an INSERT of the rows that a file reader gives.
arrow::Result<int64_t> RunStatement(Engine&, const ExecutionPtr&, const ast::Import&);
// export.cc replaces a single local file atomically, so a failure leaves the old one as it was.
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::Export&);

// index_files.cc maintains tables and indexes. VERIFY fails with a list of the damage that it
// finds.
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::Compact&);
arrow::Status RunStatement(Engine&, const ExecutionPtr&, const ast::VerifyIndexes&);

/// Runs EXPLAIN for a query that took the lookup lane.
arrow::Result<std::unique_ptr<Cursor>> ExplainLookup(const Cursor& lookup, bool analyze);
/// Runs EXPLAIN for any other query. It shows what the indexes do for each table, and then DuckDB's
/// plan.
arrow::Result<std::unique_ptr<Cursor>> ExplainQuery(Engine& engine, const ExecutionPtr& execution,
                                                    const ast::Explain& explain,
                                                    std::string_view why_no_lookup);

}  // namespace hayfork
