// Translates the names of types between YQL and DuckDB, and finds them in a statement.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace hayfork {

/// Returns for each token whether it begins a type, in a cast or in a column's definition.
std::vector<bool> FindTypeNames(std::span<const Token> tokens);

/// Returns DuckDB's name for a type of YQL, or "" for any other word. In DuckDB's dialect, a name
/// that DuckDB knows keeps its own meaning, and gives "" too.
std::string_view DuckTypeName(std::string_view word, Dialect dialect);

/// Returns YQL's name for a type of DuckDB, or "" if YQL has no such type.
std::string_view YqlTypeName(std::string_view word);

}  // namespace hayfork
