#pragma once

#include <string>
#include <string_view>

#include "sql/lexer.h"

namespace hayfork {

/// Whether DuckDB gives `word` a meaning that keeps it from naming a table or a column unquoted.
bool IsReservedWord(std::string_view word);

/// Whether a token can name a table or a column: it is a quoted name, or a word that is not
/// reserved.
bool IsFreeName(const Token& token);

/// Returns `name` as it appears within the column name that DuckDB makes up for an expression.
std::string NameAsDuckDbPrints(std::string_view name);

/// Returns `name`, in double quotes if SQL needs them.
std::string QuoteIfNeeded(std::string_view name);

}  // namespace hayfork
