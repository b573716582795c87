#include "sql/run/target_rows.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/rewrite/qualified_names.h"
#include "sql/rewrite/table_references.h"

namespace hayfork {
namespace {

/// Whether token `i` stands for all columns, as a `*` that multiplies or is counted does not.
bool IsStar(const QueryText& text, int i) {
  return text[i].Is("*") && (i == 0 || text.IsAny(i - 1, {"(", "[", ",", "."})) &&
         !(text[i - 2].Is("count") && text[i - 1].Is("("));
}

/// Describes the first thing in `expression` that a SELECT allows but UPDATE and DELETE do not, or
/// returns "". Its subqueries may hold anything.
std::string_view FindRefused(std::string_view expression) {
  const QueryText text(expression);
  for (int i = 0; i < text.size(); ++i) {
    if (text[i].Is("SELECT") ||
        (text[i - 1].Is("(") && text.IsAny(i, {"FROM", "WITH", "PIVOT", "UNPIVOT"}))) {
      while (i < text.size() && BracketStep(text[i]) >= 0) i = text.After(i);
      continue;
    }
    const auto calls = [&](std::string_view name) {
      return text.Names(i, name) && text[i + 1].Is("(");
    };
    if (IsStar(text, i) || calls("COLUMNS")) return "* or COLUMNS; name the columns";
    if (text[i].kind == Token::kSymbol && text[i].text.ends_with('#')) {
      return "a column's position; name the column";
    }
    if (calls("OVER")) return "a window function; put it in a subquery";
    if (calls("unnest") || calls("unlist") || calls("generate_subscripts") ||
        calls("regexp_split_to_table")) {
      return "unnest; put it in a subquery";
    }
  }
  return "";
}

/// Whether the query may take the table's columns all together, as `to_json(t)` and `t.*` do.
bool MayReadWholeRow(const QueryText& text, int alias_at, const TableDefinition& table) {
  const std::string alias = text[alias_at].Unquoted();
  const bool means_column = table.FindColumn(alias).has_value();
  const std::vector<TableReference> references = FindTableReferences(text);
  for (int i = 0; i < text.size(); ++i) {
    if (i == alias_at || !text.Names(i, alias)) continue;
    if (text[i + 1].Is(".")) {
      // `t.f()` is a call of f(t).
      if (text[i + 2].is_name() && !text[i + 3].Is("(")) continue;
      return true;
    }
    const auto here = [&](const TableReference& each) { return each.span.Contains(i); };
    if (!means_column && !text[i - 1].Is("AS") && std::ranges::none_of(references, here))
      return true;
  }
  return false;
}

/// Takes the row number out of DuckDB's advice.
arrow::Status WithoutRowNumber(const arrow::Status& status) {
  std::string message = status.message();
  const std::string column = Quote(kRowNumberColumn, '"');
  // DuckDB has one code for all errors of binding, so only the text tells this one apart.
  if (message.find(column + " must appear in the GROUP BY") != std::string::npos) {
    return Invalid("UPDATE cannot use an aggregate; put it in a subquery");
  }
  for (const std::string& mention :
       {column + ", ", ", " + column, "\nCandidate bindings: " + column}) {
    if (const size_t at = message.find(mention); at != std::string::npos)
      message.erase(at, mention.size());
  }
  return status.WithMessage(message);
}

}  // namespace

arrow::Result<std::unique_ptr<Cursor>> OpenTarget(Duck& duck,
                                                  const std::shared_ptr<Execution>& execution,
                                                  const ast::Target& target, const TablePtr& table,
                                                  std::vector<std::string> values) {
  const std::string where = target.where.empty() ? "true" : target.where;
  const std::string_view refused =
      FindRefused(fmt::format("{}, {}", where, fmt::join(values, ", ")));
  if (!refused.empty()) return Invalid("UPDATE and DELETE cannot use {}", refused);

  // First under the table's own name, by which its columns may be qualified.
  const std::string number = Quote(kRowNumberColumn, '"');
  values.push_back(number);
  const std::string sql =
      fmt::format("{} SELECT {} FROM {}.{}{}{}{} WHERE ({})", target.with, fmt::join(values, ", "),
                  Quote(target.table.schema, '"'), Quote(target.table.name, '"'),
                  target.alias == target.table.name ? "" : " AS " + Quote(target.alias, '"'),
                  target.joined.empty() ? "" : ", ", target.joined, where);
  QueryText text(sql);
  ShortenColumnNames(text);
  int from = 0;
  while (!text[from].Is("FROM") || text[from - 1].text != number) from = text.After(from);
  const int alias_at = text[from + 4].Is("AS") ? from + 5 : from + 3;

  const CatalogEntry* entry = execution->catalog().Find(target.table);
  const TableName& name = entry != nullptr ? entry->name : target.table;
  execution->sources().SetInput({name.ToString(), table, "", /*with_row_numbers=*/true});
  std::string source = fmt::format("{} AS {}", kInputTable, text[alias_at].text);
  if (MayReadWholeRow(text, alias_at, *table->definition())) {
    // Two reads of one version have the same order. No index can serve them.
    source = fmt::format("(FROM {}) AS {} POSITIONAL JOIN (SELECT {} FROM {})",
                         execution->sources().AddSource({.table = table}), text[alias_at].text,
                         number, kInputTable);
  }
  text.Replace({from + 1, alias_at + 1}, std::move(source));
  auto rows = duck.Query(execution, text.Edited(), {.stored_types = true, .generated = true});
  if (!rows.ok()) return WithoutRowNumber(rows.status());
  return rows;
}

}  // namespace hayfork
