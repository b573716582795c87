#include "sql/rewrite/table_references.h"

#include <algorithm>
#include <optional>

#include "sql/keywords.h"

namespace hayfork {
namespace {

/// Returns the tokens that can read the common table whose name is at `name`.
QueryText::Span ScopeOf(const QueryText& text, int name) {
  int body = name;
  while (body < text.size() &&
         !(text[body].Is("(") && text.IsAny(body - 1, {"AS", "MATERIALIZED"}))) {
    body = text.After(body);
  }
  QueryText::Span scope{text.After(body), text.After(body)};
  while (scope.end < text.size() && BracketStep(text[scope.end]) >= 0)
    scope.end = text.After(scope.end);
  int with = name;
  while (with > 0 && !text[with].Is("WITH")) with = text.Before(with);
  if (!text[with + 1].Is("RECURSIVE")) return scope;
  // A recursive one reads itself after its last UNION.
  while (text[body + 1].Is("(") && text.After(body + 1) == text.After(body) - 1) ++body;
  for (int i = body + 1; i < std::min(text.size(), text.After(body)); i = text.After(i)) {
    if (text[i].Is("UNION")) scope.begin = i;
  }
  return scope;
}

std::optional<TableReference> ReadReference(const QueryText& text, int at) {
  // Some reserved words may name a table; the caller finds out whether one does.
  if (!text[at].is_name() && text[at].kind != Token::kString) return std::nullopt;
  if (text.IsAny(at, {"SELECT", "FROM", "WITH", "VALUES", "TABLE", "PIVOT", "UNPIVOT",
                      "PIVOT_WIDER", "PIVOT_LONGER", "DESCRIBE", "SUMMARIZE", "SHOW", "LATERAL"}))
    return std::nullopt;
  int last = at;
  while (text[last + 1].Is(".") && text[last + 2].is_name()) last += 2;
  if (text[last + 1].Is("(")) return std::nullopt;
  TableReference reference{
      .name = {.name = text[last].Unquoted()},
      .span = {at, last + 1},
      .has_schema = last > at,
      .has_alias = text[at - 1].Is(":") || text[last + 1].Is("AS") || IsFreeName(text[last + 1])};
  if (reference.has_schema) reference.name.schema = text[last - 2].Unquoted();
  return reference;
}

/// One depth of brackets.
struct BracketLevel {
  /// Whether these are the arguments of a function such as `extract(year FROM day)`.
  bool has_own_from = false;
  bool in_from_clause = false;
};

/// Whether a table follows token `i`.
bool LeadsToTable(const QueryText& text, int i, BracketLevel* level) {
  if (text[i].Is(",")) return level->in_from_clause;
  if (text[i].kind != Token::kWord || text[i - 1].Is(".")) return false;
  if (text[i].Is("FROM")) {
    if (level->has_own_from || !text.IsFrom(i)) return false;
    level->in_from_clause = true;
    return true;
  }
  if (text.IsAny(i, {"SELECT", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "UNION",
                     "EXCEPT", "INTERSECT"})) {
    level->in_from_clause = false;
  }
  if (text[i].Is("JOIN")) return true;
  // Within a FROM clause, PIVOT follows its table.
  return !level->in_from_clause && text.IsAny(i, {"TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER",
                                                  "PIVOT_LONGER", "DESCRIBE", "SUMMARIZE"});
}

}  // namespace

std::vector<bool> FindTablePlaces(const QueryText& text) {
  std::vector<bool> places(text.size());
  std::vector<BracketLevel> levels(1);
  bool at_table = false;
  for (int i = 0; i < text.size(); ++i) {
    if (const int step = BracketStep(text[i]); step > 0) {
      places[i] = at_table;
      levels.push_back({text.IsAny(i - 1, {"trim", "extract", "substring", "overlay"})});
      // The brackets around a join, but not those of a row of VALUES.
      at_table = at_table && text[i].Is("(") && !text[i + 2].Is(",");
    } else if (step < 0) {
      if (levels.size() > 1) levels.pop_back();
      at_table = false;
    } else if (at_table && text[i + 1].Is(":")) {  // an alias before its table
      ++i;
    } else {
      places[i] = at_table;
      at_table = LeadsToTable(text, i, &levels.back());
    }
  }
  return places;
}

std::vector<TableReference> FindTableReferences(const QueryText& text) {
  std::vector<TableReference> references;
  const std::vector<bool> places = FindTablePlaces(text);
  for (int i = 0; i < text.size(); ++i) {
    if (auto reference = places[i] ? ReadReference(text, i) : std::nullopt) {
      references.push_back(*std::move(reference));
    }
  }
  for (int name : text.CommonTableNames()) {
    const QueryText::Span scope = ScopeOf(text, name);
    std::erase_if(references, [&](const TableReference& reference) {
      return !reference.has_schema && scope.Contains(reference.span.begin) &&
             SameName(reference.name.name, text[name].Unquoted());
    });
  }
  return references;
}

}  // namespace hayfork
