// Finds the rows that an UPDATE or a DELETE changes. The query that finds them sees the table with
// one more column, the row's number. The user's expressions must not see that column.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "sql/duck.h"
#include "sql/parse/ast.h"

namespace hayfork {

/// Streams `values`, and then the row's number, for each row that the target selects.
arrow::Result<std::unique_ptr<Cursor>> OpenTarget(Duck& duck,
                                                  const std::shared_ptr<Execution>& execution,
                                                  const ast::Target& target, const TablePtr& table,
                                                  std::vector<std::string> values);

}  // namespace hayfork
