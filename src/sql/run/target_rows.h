// Finds the rows of an UPDATE or a DELETE. The query for that sees the table with one more column,
// the row's number, which the user's expressions must not.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "duckdb/duck.h"
#include "sql/parse/ast.h"

namespace hayfork {

/// For each row that the target picks: `values`, and then the row's number.
arrow::Result<arrow::RecordBatchVector> FetchTarget(Duck& duck,
                                                    const std::shared_ptr<Execution>& execution,
                                                    const ast::Target& target,
                                                    const TablePtr& table,
                                                    std::vector<std::string> values);

/// As FetchTarget, but the rows stream.
arrow::Result<std::unique_ptr<Cursor>> OpenTarget(Duck& duck,
                                                  const std::shared_ptr<Execution>& execution,
                                                  const ast::Target& target, const TablePtr& table,
                                                  std::vector<std::string> values);

}  // namespace hayfork
