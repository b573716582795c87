#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "sql/parse/ast.h"

namespace hayfork {

struct ParsedStatement {
  ast::Statement statement;
  /// The parameters' names, or their numbers from 1, in the order in which values are given.
  std::vector<std::string> parameters;
};

/// Parses one statement, and refuses those that Hayfork cannot honour: passed on, they would act
/// on DuckDB's own catalog.
arrow::Result<ParsedStatement> ParseStatement(std::string_view sql);

/// Parses a table's name that a program gives. One that is not SQL, such as `my-table`, is taken as
/// it stands.
arrow::Result<TableName> ParseTableName(std::string_view text);

}  // namespace hayfork
