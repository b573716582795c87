#pragma once

#include <string>

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/parse/token_reader.h"

namespace hayfork {

/// Whether the next tokens begin a write.
bool AtWrite(const TokenReader& in);

/// `with` is the clause that came before it, or "".
arrow::Result<ast::Statement> ParseWrite(TokenReader& in, std::string with);

}  // namespace hayfork
