// The parts of the statement parser, for parse.cc and for each other.

#pragma once

#include <string>

#include <arrow/result.h>

#include "sql/parse/ast.h"
#include "sql/parse/token_reader.h"

namespace hayfork {

// These start after the statement's first keyword. They are in parse_ddl.cc and parse_copy.cc.

arrow::Result<ast::Statement> ParseCreate(TokenReader& in);
arrow::Result<ast::Statement> ParseAlter(TokenReader& in);
arrow::Result<ast::Statement> ParseDrop(TokenReader& in);
arrow::Result<ast::Statement> ParseCopy(TokenReader& in);

// These are in parse_dml.cc.

/// Whether the next token begins a statement that writes rows.
bool AtWrite(const TokenReader& in);
/// Parses such a statement. `with` is the WITH clause that came before it, or "".
arrow::Result<ast::Statement> ParseWrite(TokenReader& in, std::string with);

// These are in parse_options.cc.

/// Parses `(name = value, ...)` for an index or for a table.
arrow::Result<IndexParameters> ParseIndexParameters(TokenReader& in);
arrow::Status ParseTableSettings(TokenReader& in, ast::TableSettings* settings);
/// Parses what may follow a table's columns, in any order: WITH, PARTITION BY HASH and ORDER BY.
arrow::Status ParseTableClauses(TokenReader& in, ast::TableSettings* settings);

}  // namespace hayfork
