// Each of these starts after the statement's first keyword.

#pragma once

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/parse/token_reader.h"

namespace hayfork {

arrow::Result<ast::Statement> ParseCreate(TokenReader& in);
arrow::Result<ast::Statement> ParseAlter(TokenReader& in);
arrow::Result<ast::Statement> ParseDrop(TokenReader& in);

}  // namespace hayfork
