#include "sql/run/target_rows.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "sql/rewrite_names.h"

namespace hayfork {
namespace {

/// Describes the first thing in the outermost SELECT that UPDATE and DELETE do not allow, or
/// returns
/// "". Its subqueries may hold anything.
std::string_view FindRefused(const ParsedQuery& query) {
  constexpr std::string_view kUnnests[] = {"unnest", "unlist", "generate_subscripts",
                                           "regexp_split_to_table"};
  for (const Term& term : query.terms()) {
    if (term.select != 0) continue;
    if (term.kind == Term::kStar) return "* or COLUMNS; name the columns";
    if (term.kind == Term::kPosition) return "a column's position; name the column";
    if (term.kind == Term::kWindow) return "a window function; put it in a subquery";
    if (term.kind == Term::kCall && std::ranges::count(kUnnests, AsciiLower(term.name.back())) > 0)
      return "unnest; put it in a subquery";
  }
  return "";
}

/// Whether the query may take the table's columns all together, as `to_json(t)` and `t.*` do.
bool MayReadWholeRow(const ParsedQuery& query, const std::string& alias,
                     const TableDefinition& table) {
  return std::ranges::any_of(query.terms(), [&](const Term& term) {
    if (term.name.empty() || !SameName(term.name[0], alias)) return false;
    if (term.kind == Term::kColumn) return term.name.size() == 1 && !table.FindColumn(alias);
    // `t.f()` is a call of f(t).
    return term.kind == Term::kStar || (term.kind == Term::kCall && term.name.size() == 2);
  });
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

  // First under the table's own name, by which its columns may be qualified.
  const std::string number = Quote(kRowNumberColumn, '"');
  values.push_back(number);
  const std::string sql =
      fmt::format("{} SELECT {} FROM {}.{}{}{}{} WHERE ({})", target.with, fmt::join(values, ", "),
                  Quote(target.table.schema, '"'), Quote(target.table.name, '"'),
                  target.alias == target.table.name ? "" : " AS " + Quote(target.alias, '"'),
                  target.joined.empty() ? "" : ", ", target.joined, where);
  const ReadQueryOptions options{.guest = execution->settings().guest, .generated = true};
  ARROW_ASSIGN_OR_RAISE(SqlQuery query, ReadQuery(duck, sql, options));
  const std::string_view refused = FindRefused(query.parsed);
  if (!refused.empty()) return Invalid("UPDATE and DELETE cannot use {}", refused);
  ARROW_RETURN_NOT_OK(RewriteNames(*execution, query));

  const CatalogEntry* entry = execution->catalog().Find(target.table);
  const TableName& name = entry != nullptr ? entry->name : target.table;
  execution->sources().SetInput({name.ToString(), table, "", /*with_row_numbers=*/true});
  const TableUse& written = *std::ranges::find(query.parsed.tables(), 0, &TableUse::select);
  const std::string& alias = written.alias.empty() ? target.table.name : written.alias;
  if (MayReadWholeRow(query.parsed, alias, *table->definition())) {
    // Two reads of one version have the same order. No index can serve them.
    const std::string both = fmt::format("FROM (FROM {}) AS {} POSITIONAL JOIN (SELECT {} FROM {})",
                                         execution->sources().AddSource({.table = table}),
                                         Quote(alias, '"'), number, kInputTable);
    ARROW_ASSIGN_OR_RAISE(SqlQuery joined, ReadQuery(duck, both, options));
    query.parsed.ReadInstead(written, std::move(joined.parsed));
  } else {
    query.parsed.ReadInstead(written, std::string(kInputTable), alias);
  }
  auto rows = duck.Query(execution, query, {.stored_types = true, .generated = true});
  if (!rows.ok()) return WithoutRowNumber(rows.status());
  return rows;
}

}  // namespace hayfork
