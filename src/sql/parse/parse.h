#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "sql/parse/ast.h"

namespace hayfork {

struct ParsedStatement {
  ast::Statement statement;
  /// As ParameterNumbering::names.
  std::vector<std::string> parameters;
};

/// Parses one statement, and refuses those that Hayfork cannot honour: passed on, they would act
/// on DuckDB's own catalog.
arrow::Result<ParsedStatement> ParseStatement(std::string_view sql);

/// A name that a program gives: as in SQL, or else, such as `my-table`, taken as it stands.
arrow::Result<TableName> ParseTableName(std::string_view text);

}  // namespace hayfork
