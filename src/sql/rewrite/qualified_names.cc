#include "sql/rewrite/qualified_names.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "sql/rewrite/read_query.h"

namespace hayfork {
namespace {

void AddViewInput(const ViewInput& input, std::vector<ViewInput>* inputs) {
  const auto same = [&](const ViewInput& held) { return held.name.Key() == input.name.Key(); };
  if (std::ranges::none_of(*inputs, same)) inputs->push_back(input);
}

}  // namespace

arrow::Result<std::string> QualifyTables(DuckDatabase& duck, const StatementContext& statement,
                                         const std::string& schema, std::string_view sql,
                                         std::vector<ViewInput>* inputs) {
  const ReadQueryOptions options{
      .guest = statement.settings().guest, .generated = true, .locates_tables = true};
  ARROW_ASSIGN_OR_RAISE(const SqlQuery query, ReadQuery(duck, sql, options));
  const CatalogSnapshot& catalog = statement.catalog();
  QueryText text(*query.sql);
  std::set<int> seen;  // The parser copies some parts of a query, such as a named window.
  for (const TableUse& table : query.parsed.tables()) {
    const int at = query.TokenOf(table);
    if (table.kind == TableUse::kCommonTable || !seen.insert(at).second) continue;
    const TableName name = NameOf(table);
    if (table.kind == TableUse::kTable) {
      const bool has_schema = table.name.size() > 1;
      const CatalogEntry* entry = has_schema ? nullptr : catalog.Find({schema, name.name});
      if (entry == nullptr) entry = catalog.FindToRead(name);
      if (entry == nullptr) continue;
      AddViewInput({entry->name, entry->columns()}, inputs);
      if (const ViewDefinition* view = entry->view()) {
        for (const ViewInput& input : view->inputs) AddViewInput(input, inputs);
      }
      if (!has_schema && at >= 0)
        text.Replace({at, at + 1}, Quote(entry->name.schema, '"') + "." + Quote(name.name, '"'));
      continue;
    }
    // These two functions take SQL as a string, whose tables need their schemas just as much.
    const bool names_table = SameName(name.name, "query_table");
    if (!names_table && !SameName(name.name, "query")) continue;
    const std::string from = names_table ? "FROM " : "";
    const int bracket = at + 2 * static_cast<int>(table.name.size()) - 1;
    for (int i = bracket; i < text.After(bracket); ++i) {
      if (text[i].kind != Token::kString || !seen.insert(i).second) continue;
      const auto inner = QualifyTables(duck, statement, schema, from + text[i].Unquoted(), inputs);
      if (!inner.ok()) continue;  // The string may be only a piece of the SQL.
      std::string qualified = arrow::internal::TrimString(inner->substr(from.size()));
      // query_table drops the default schema from a name, unless a catalog comes before it.
      if (names_table && qualified.starts_with("\"main\".")) qualified.insert(0, "hayfork.");
      text.Replace({i, i + 1}, Quote(qualified, '\''));
    }
  }
  return text.Edited();
}

bool InputsChanged(const CatalogSnapshot& catalog, const CatalogEntry& view) {
  return std::ranges::any_of(view.view()->inputs, [&](const ViewInput& input) {
    const CatalogEntry* entry = catalog.Find(input.name);
    return entry == nullptr || !entry->columns()->Equals(*input.columns);
  });
}

}  // namespace hayfork
