#include "engine/datasets/refresh_sql.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/names.h"
#include "sql/execution.h"
#include "sql/parse/parse.h"
#include "sql/rewrite/read_query.h"

namespace hayfork {

bool IsVolatileCall(const QueryText& text, int i) {
  if (text.IsAny(i, {"current_date", "current_time", "current_timestamp", "localtime",
                     "localtimestamp"})) {
    return true;
  }
  return text[i + 1].Is("(") &&
         text.IsAny(i, {"now", "today", "age", "ago", "get_current_time", "get_current_timestamp",
                        "current_localtime", "current_localtimestamp", "transaction_timestamp",
                        "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"});
}

arrow::Result<std::string> RefreshQuery(const PodName& name, std::string_view sql,
                                        std::string_view source_query) {
  // The name becomes that of a common table expression, which can have no schema.
  QueryText text(sql);
  for (int i = 0; i < text.size(); ++i) {
    if (text.Names(i, name.schema) && text[i + 1].Is(".") && text.Names(i + 2, name.table)) {
      text.Replace({i, i + 2}, "");
    }
  }
  ARROW_ASSIGN_OR_RAISE(
      const ParsedStatement parsed,
      ParseStatement(fmt::format("WITH {} AS ({})\nSELECT * FROM (\n{}\n)", Quote(name.table, '"'),
                                 source_query, std::move(text).Edited())));
  const auto* select = std::get_if<ast::Query>(&parsed.statement);
  if (select == nullptr || !parsed.parameters.empty()) {
    return Invalid("a table is loaded from one query, without parameters");
  }
  return select->sql;
}

arrow::Result<std::string> RetentionQuery(const PodName& name, std::string_view retention_sql) {
  const QueryText text(retention_sql);
  const int table = text[3].Is(".") ? 4 : 2;
  if (!text[0].Is("DELETE") || !text[1].Is("FROM") || !text.Names(table, name.table) ||
      (table == 4 && !text.Names(2, name.schema.empty() ? "public" : name.schema))) {
    return Invalid("expected DELETE FROM {} WHERE ...", name.ToString());
  }
  return RefreshQuery(name,
                      fmt::format("SELECT {} FROM {}", Quote(kRowNumberColumn, '"'),
                                  text.Text({table, text.size()})),
                      fmt::format("FROM {}", kInputTable));
}

bool GoesRowByRow(DuckDatabase& duck, const PodName& name, std::string_view sql) {
  if (sql.empty()) return true;
  const QueryText text(sql);
  const auto tables = TablesNamedBy(duck, sql);
  if (!tables.ok() || tables->size() != 1 || !SameName(tables->front().name, name.table))
    return false;
  bool in_where = false;
  for (int i = 0; i < text.size(); ++i) {
    in_where |= text[i].Is("WHERE");
    if ((!in_where && text[i].Is("(")) || (i > 0 && text[i].Is("SELECT")) ||
        text.IsAny(
            i, {"DISTINCT",     "GROUP",     "HAVING",      "QUALIFY", "ORDER",       "LIMIT",
                "OFFSET",       "FETCH",     "JOIN",        "UNION",   "EXCEPT",      "INTERSECT",
                "WITH",         "USING",     "TABLESAMPLE", "PIVOT",   "PIVOT_WIDER", "UNPIVOT",
                "PIVOT_LONGER", "SUMMARIZE", "DESCRIBE"})) {
      return false;
    }
  }
  return true;
}

bool DependsOnlyOnFiles(DuckDatabase& duck, const PodName& name, std::string_view sql) {
  if (sql.empty()) return true;
  const QueryText text(sql);
  for (int i = 0; i < text.size(); ++i) {
    if (IsVolatileCall(text, i)) return false;
  }
  const auto tables = TablesNamedBy(duck, sql);
  return tables.ok() && std::ranges::all_of(*tables, [&](const TableName& table) {
           return SameName(table.name, name.table);
         });
}

std::string VolatileOutput(std::string_view sql) {
  const QueryText text(sql);
  for (int i = 0; i < text.size() && !text[i].Is("WHERE"); ++i) {
    if (IsVolatileCall(text, i)) return std::string(text[i].text);
  }
  return "";
}

}  // namespace hayfork
