#include "sql/rewrite_names.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "core/scan/hex_ids.h"
#include "sql/catalog_tables.h"
#include "sql/parse/parse.h"
#include "sql/rewrite/file_references.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// Guesses whether it is worth a request to learn if a table is partitioned. It is not for a query
/// without a filter, nor for one that searches only for ids in hex or for patterns. The guess never
/// decides which partitions are read.
bool MayFilterPartitions(const StatementContext& statement, const ParsedQuery& query) {
  constexpr std::string_view kClocks[] = {"current_date", "current_timestamp", "now", "today"};
  bool has_filter = false;
  bool searches = false;
  for (const Term& term : query.terms()) {
    if (!term.in_filter) continue;
    has_filter = true;
    if (term.kind == Term::kPattern) {
      searches = true;
    } else if (term.kind == Term::kLiteral || term.kind == Term::kParameter) {
      searches =
          LooksLikeHexId(term.kind == Term::kLiteral
                             ? term.name[0]
                             : statement.TextOf({Token::kParameter, term.name[0]}).value_or(""));
      if (!searches) return true;
    } else if (term.kind == Term::kSubquery ||
               (!term.name.empty() && std::ranges::count(kClocks, AsciiLower(term.name[0])) > 0)) {
      return true;  // These give constants too, without a literal.
    }
  }
  return has_filter && !searches;
}

/// Puts the rows of a SHOW or DESCRIBE in the table's place, unless DuckDB should answer it.
arrow::Status AnswerFromCatalog(Execution& execution, SqlQuery& query, const TableUse& table,
                                const ast::Statement& statement) {
  ARROW_ASSIGN_OR_RAISE(const auto rows, RunShow(execution, statement));
  if (!rows) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(auto held, MemoryTableOf(*rows));
  query.parsed.ReadInstead(table, execution.sources().AddSource({.table = std::move(held)}), "");
  query.is_rewritten = true;
  return arrow::Status::OK();
}

/// Looks for a pipe in the first argument of one of DuckDB's readers. A pipe gives its bytes once,
/// but an INSERT's query, which is a subquery, is bound twice. So a subquery reads a copy.
arrow::Status CopyPipeOfCall(Execution& execution, SqlQuery& query, const TableUse& call) {
  const int argument = query.TokenOf(call) + 2 * static_cast<int>(call.name.size());
  std::optional<std::string> path = execution.TextOf(query.text[argument]);
  if (!path || !query.text.IsAny(argument + 1, {",", ")"}) || !IsPipe(*path))
    return arrow::Status::OK();
  if (call.select == 0 && !query.parsed.finds_pivot_columns()) {
    query.reads_pipe = true;
    return arrow::Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const std::string copy,
                        execution.sources().RereadablePath(*std::move(path)));
  query.parsed.SetPath(call, copy);
  return arrow::Status::OK();
}

bool CallsDuckReader(const TableUse& table) {
  return table.kind == TableUse::kCall && SameName(table.name.back().substr(0, 5), "read_") &&
         (table.name.size() > 1 || !IsOwnReader(table.name[0]));
}

}  // namespace

arrow::Status RewriteNames(Execution& execution, SqlQuery& query) {
  if (MayFilterPartitions(execution, query.parsed)) execution.sources().ExpectFilter();
  for (const TableUse& table : query.parsed.tables()) {
    if (table.kind == TableUse::kCommonTable) continue;
    const int at = query.TokenOf(table);
    if (query.text[at].Is("SHOW") && query.text[at - 1].Is("(")) {
      const int end = std::min(query.text.After(at - 1) - 1, query.text.size());
      ARROW_ASSIGN_OR_RAISE(const ParsedStatement show, ParseStatement(query.text.Text({at, end})));
      ARROW_RETURN_NOT_OK(AnswerFromCatalog(execution, query, table, show.statement));
    } else if (CallsDuckReader(table)) {
      ARROW_RETURN_NOT_OK(CopyPipeOfCall(execution, query, table));
    } else {
      ARROW_RETURN_NOT_OK(NameFileTable(execution, query, table));
    }
    const bool has_own_catalog = table.name.size() < 3 || SameName(table.name[0], "hayfork") ||
                                 SameName(table.name[0], "spice");
    if (table.is_described && has_own_catalog)
      ARROW_RETURN_NOT_OK(AnswerFromCatalog(execution, query, table, ast::Describe{NameOf(table)}));
  }
  return arrow::Status::OK();
}

}  // namespace hayfork
