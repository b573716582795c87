#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>
#include <duckdb/parser/parsed_expression.hpp>
#include <duckdb/parser/sql_statement.hpp>
#include <duckdb/parser/tableref.hpp>

#include "duckdb/errors.h"
#include "duckdb/repairs/unwrap.h"
#include "duckdb/syntax/parsed_query.h"

namespace hayfork {

/// A parsed statement, with pointers to the nodes that matter to Hayfork.
struct ParsedQuery::Tree {
  using Slot = duckdb::unique_ptr<duckdb::TableRef>;

  /// Where in the statement a node stands.
  struct Place {
    int select = 0;
    bool in_filter = false;
    bool follows_like = false;
    /// Whether stars do not apply here: a star is ORDER BY ALL, or a table is on the right of a
    /// semi or anti join.
    bool is_beyond_stars = false;
  };
  struct TableNode {
    Slot* slot = nullptr;
    Place place;
    TableUse::Kind kind = TableUse::kTable;
    /// For the name in `DESCRIBE name`, the slot of the description.
    Slot* description = nullptr;
  };
  struct ExpressionNode {
    duckdb::ParsedExpression* expression = nullptr;
    Place place;
  };

  duckdb::SQLStatement& root() const { return *Unwrap<duckdb_v2_sql_statement_handle>(statement); }

  duck::SqlStatement statement;
  std::vector<TableNode> tables;
  std::vector<ExpressionNode> expressions;
  /// The columns that are named outside of expressions, as in USING.
  std::vector<Term> listed_columns;
  /// The aliases of subqueries and of all other things in FROM clauses.
  std::vector<duckdb::Identifier> aliases;
  bool writes_file = false;
  /// The nodes that edits have taken out, to which the pointers above may still lead.
  std::vector<Slot> replaced;
};

/// Fills in the tree's lists from its statement. Fails at any kind of node that it does not know,
/// which includes every statement that could change DuckDB itself.
arrow::Status WalkStatement(ParsedQuery::Tree& tree);

/// Turns `schema.table.column` into `table.column`, because DuckDB binds the result of a
/// replacement scan without a schema. Where something else has the table's name too, the table gets
/// the alias "schema.table". A star's table may be written as that alias in either case.
void ShortenColumnNames(ParsedQuery::Tree& tree);

}  // namespace hayfork
