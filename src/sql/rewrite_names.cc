#include "sql/rewrite_names.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "sql/parse/parse.h"
#include "sql/rewrite/file_references.h"
#include "sql/rewrite/pipes.h"
#include "sql/rewrite/qualified_names.h"
#include "sql/rewrite/table_references.h"
#include "sql/run/show.h"
#include "stores/memory/memory_table.h"

namespace hayfork {
namespace {

/// The rows of the SHOW or DESCRIBE at `span`; null if it is DuckDB's to answer.
RowsResult CatalogRows(Execution& execution, const QueryText& text, QueryText::Span span) {
  ARROW_ASSIGN_OR_RAISE(const ParsedStatement parsed, ParseStatement(text.Text(span)));
  const ast::Statement& statement = parsed.statement;
  if (std::holds_alternative<ast::ShowTables>(statement)) return ListTables(execution.catalog());
  if (const auto* show = std::get_if<ast::ShowIndexes>(&statement))
    return RunShowIndexes(execution, *show);
  if (const auto* show = std::get_if<ast::ShowCreate>(&statement))
    return RunShowCreate(execution, *show);
  const auto* describe = std::get_if<ast::Describe>(&statement);
  const auto its_table = [&](const TableReference& each) { return span.Contains(each.span.begin); };
  if (describe == nullptr || std::ranges::none_of(FindTableReferences(text), its_table)) {
    return nullptr;
  }
  return RunDescribe(execution, *describe);
}

arrow::Result<std::string> AnswerCatalogSubqueries(Execution& execution, std::string_view sql) {
  QueryText text(sql);
  for (int i = 0; i < text.size(); ++i) {
    if (!text[i].Is("(") || !text.IsAny(i + 1, {"SHOW", "DESCRIBE"})) continue;
    const QueryText::Span inside{i + 1, std::min(text.After(i) - 1, text.size())};
    ARROW_ASSIGN_OR_RAISE(const auto rows, CatalogRows(execution, text, inside));
    if (!rows) continue;
    ARROW_ASSIGN_OR_RAISE(auto table, MemoryTableOf(*rows));
    text.Replace(inside, "FROM " + execution.sources().AddSource({.table = std::move(table)}));
    i = inside.end;
  }
  return std::move(text).Edited();
}

}  // namespace

arrow::Result<std::string> RewriteNames(Execution& execution, std::string_view sql) {
  ARROW_ASSIGN_OR_RAISE(const std::string answered, AnswerCatalogSubqueries(execution, sql));
  ARROW_ASSIGN_OR_RAISE(const std::string copied, CopyInnerPipes(execution, answered));
  return NameFileTables(execution, ShortenColumnNames(copied));
}

}  // namespace hayfork
