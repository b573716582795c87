#include "pod/faithful_csv.h"

#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/names.h"

namespace hayfork {
namespace {

struct GuessedColumn {
  std::string name;
  std::string type;
};

/// Those that DuckDB would not read as text.
arrow::Result<std::vector<GuessedColumn>> TypedColumns(const std::string& arguments,
                                                       Session& session) {
  ARROW_ASSIGN_OR_RAISE(QueryResult described,
                        session.Sql(fmt::format("DESCRIBE SELECT * FROM read_csv({})", arguments)));
  std::vector<GuessedColumn> columns;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const bool more, described.NextRow());
    if (!more) return columns;
    ARROW_ASSIGN_OR_RAISE(const std::string_view name, described.GetString(0));
    ARROW_ASSIGN_OR_RAISE(const std::string_view type, described.GetString(1));
    if (type != "VARCHAR") columns.push_back({std::string(name), std::string(type)});
  }
}

/// Two aggregates over the column as text: whether it has `""`, and whether its type would round.
std::string ColumnChecks(const GuessedColumn& column) {
  const std::string text = fmt::format("CAST({} AS VARCHAR)", Quote(column.name, '"'));
  const std::string rounds = fmt::format(
      "regexp_full_match({0}, ' *[-+]?[0-9]{{16,}} *') AND "
      "coalesce(TRY_CAST({0} AS HUGEINT) <> TRY_CAST(TRY_CAST({0} AS DOUBLE) AS HUGEINT), true)",
      text);
  return fmt::format("coalesce(bool_or({} = ''), false), coalesce(bool_or({}), false)", text,
                     column.type == "DOUBLE" ? rounds : "false");
}

}  // namespace

arrow::Result<std::string> FaithfulCsvQuery(const std::string& arguments, Session& session) {
  ARROW_ASSIGN_OR_RAISE(const auto columns, TypedColumns(arguments, session));
  std::string keeping = arguments + ", allow_quoted_nulls = false";
  std::vector<std::string> checks;
  checks.reserve(columns.size());
  for (const GuessedColumn& column : columns) checks.push_back(ColumnChecks(column));
  if (checks.empty()) return fmt::format("SELECT * FROM read_csv({})", keeping);
  ARROW_ASSIGN_OR_RAISE(QueryResult found,
                        session.Sql(fmt::format("SELECT {} FROM read_csv({}, all_varchar = true)",
                                                fmt::join(checks, ", "), keeping)));
  ARROW_RETURN_NOT_OK(found.NextRow());

  std::vector<std::string> as_text;
  std::vector<std::string> casts;
  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto& [name, type] = columns[i];
    ARROW_ASSIGN_OR_RAISE(const bool has_empty, found.GetBool(2 * i));
    ARROW_ASSIGN_OR_RAISE(const bool rounds, found.GetBool(2 * i + 1));
    if (has_empty || rounds) as_text.push_back(Quote(name, '\'') + ": 'VARCHAR'");
    if (has_empty && !rounds) {
      casts.push_back(fmt::format("CAST(nullif({0}, '') AS {1}) AS {0}", Quote(name, '"'), type));
    }
  }
  if (!as_text.empty()) keeping += fmt::format(", types = {{{}}}", fmt::join(as_text, ", "));
  return fmt::format("SELECT *{} FROM read_csv({})",
                     casts.empty() ? "" : fmt::format(" REPLACE ({})", fmt::join(casts, ", ")),
                     keeping);
}

}  // namespace hayfork
