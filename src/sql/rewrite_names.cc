#include "sql/rewrite_names.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "sql/catalog_tables.h"
#include "sql/parse/parse.h"
#include "sql/rewrite/file_references.h"
#include "sql/rewrite/qualified_names.h"
#include "sql/rewrite/table_references.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// Returns the rows of the SHOW or DESCRIBE at `span`, or null if DuckDB should answer it.
RowsResult CatalogRows(Execution& execution, const QueryText& text, QueryText::Span span) {
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(text.Text(span)));
  const auto its_table = [&](const TableReference& each) { return span.Contains(each.span.begin); };
  if (std::holds_alternative<ast::Describe>(parsed.statement) &&
      std::ranges::none_of(FindTableReferences(text), its_table)) {
    return nullptr;
  }
  return RunShow(execution, parsed.statement);
}

arrow::Status AnswerCatalogSubqueries(Execution& execution, QueryText& text) {
  for (int i = 0; i < text.size(); ++i) {
    if (!text[i].Is("(") || !text.IsAny(i + 1, {"SHOW", "DESCRIBE"})) continue;
    const QueryText::Span inside{i + 1, std::min(text.After(i) - 1, text.size())};
    ARROW_ASSIGN_OR_RAISE(const auto rows, CatalogRows(execution, text, inside));
    if (!rows) continue;
    ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(*rows));
    text.Replace(inside, "FROM " + execution.sources().AddSource({.table = std::move(table)}));
    i = inside.end;
  }
  text.ApplyEdits();
  return arrow::Status::OK();
}

/// Returns the pipe that token `i` names, as a table or as the first argument of a reader.
std::optional<std::string> PipeAt(const StatementContext& statement, const QueryText& text, int i) {
  const bool is_argument = text[i - 1].Is("(") && SameName(text[i - 2].text.substr(0, 5), "read_");
  if (statement.settings().guest || (!is_argument && !text.IsAny(i - 1, {"FROM", "JOIN"})))
    return std::nullopt;
  std::optional<std::string> path = statement.TextOf(text[i]);
  if (!path || (!is_argument && !IsDuckFormat(*path)) || !IsPipe(*path)) return std::nullopt;
  return path;
}

/// Replaces each pipe within brackets by a copy. A pipe gives its bytes once, but an INSERT's
/// query, which stands in brackets, is bound twice. Hayfork's own readers of CSV and JSON copy a
/// pipe wherever it stands.
arrow::Status CopyInnerPipes(Execution& execution, QueryText& text) {
  int depth = 0;
  for (int i = 0; i < text.size(); ++i) {
    depth += BracketStep(text[i]);
    if (depth <= (text[i - 1].Is("(") ? 1 : 0)) continue;
    if (std::optional<std::string> pipe = PipeAt(execution, text, i)) {
      ARROW_ASSIGN_OR_RAISE(const std::string copy,
                            execution.sources().RereadablePath(*std::move(pipe)));
      text.Replace({i, i + 1}, Quote(copy, '\''));
    }
  }
  text.ApplyEdits();
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<QueryText> RewriteNames(Execution& execution, std::string_view sql) {
  QueryText text(sql);
  ARROW_RETURN_NOT_OK(AnswerCatalogSubqueries(execution, text));
  ARROW_RETURN_NOT_OK(CopyInnerPipes(execution, text));
  ShortenColumnNames(text);
  ARROW_RETURN_NOT_OK(NameFileTables(execution, text));
  return text;
}

bool ReadsPipe(const StatementContext& statement, const QueryText& text) {
  for (int i = 0; i < text.size(); ++i) {
    if (PipeAt(statement, text, i)) return true;
  }
  return false;
}

}  // namespace hayfork
