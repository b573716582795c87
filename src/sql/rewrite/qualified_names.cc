#include "sql/rewrite/qualified_names.h"

#include <algorithm>
#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "sql/rewrite/table_references.h"

namespace hayfork {
namespace {

void AddViewInput(const ViewInput& input, std::vector<ViewInput>* inputs) {
  const auto same = [&](const ViewInput& held) { return held.name.Key() == input.name.Key(); };
  if (std::ranges::none_of(*inputs, same)) inputs->push_back(input);
}

/// Finds each `[hayfork.]schema.table` that a dot follows.
std::vector<QueryText::Span> FindQualifiers(const QueryText& text) {
  std::vector<QueryText::Span> qualifiers;
  for (int i = 0; i < text.size(); ++i) {
    const auto is_part = [&](int at) { return text[at].is_name() && text[at + 1].Is("."); };
    if (!is_part(i) || !is_part(i + 2) || text[i - 1].Is(".")) continue;
    const bool has_catalog = (text.Names(i, "hayfork") || text.Names(i, "spice")) && is_part(i + 4);
    qualifiers.push_back({i, has_catalog ? i + 5 : i + 3});
  }
  return qualifiers;
}

/// Whether anything other than `references` may have their table's name.
bool HasRival(const QueryText& text, const std::vector<TableReference>& references) {
  for (int i = 0; i < text.size(); ++i) {
    if (!text.Names(i, references[0].name.name) || text[i + 1].Is(".")) continue;
    const auto own = [&](const TableReference& each) { return each.span.Contains(i); };
    if (std::ranges::none_of(references, own)) return true;
  }
  return false;
}

}  // namespace

std::string QualifyTables(const CatalogSnapshot& catalog, const std::string& schema,
                          std::string_view query, std::vector<ViewInput>* inputs) {
  QueryText text(query);
  for (const TableReference& reference : FindTableReferences(text)) {
    const CatalogEntry* entry =
        reference.has_schema ? nullptr : catalog.Find({schema, reference.name.name});
    if (entry == nullptr) entry = catalog.FindToRead(reference.name);
    if (entry == nullptr) continue;
    AddViewInput({entry->name, entry->columns()}, inputs);
    if (const ViewDefinition* view = entry->view()) {
      for (const ViewInput& input : view->inputs) AddViewInput(input, inputs);
    }
    if (reference.has_schema) continue;
    text.Replace(reference.span,
                 Quote(entry->name.schema, '"') + "." + Quote(reference.name.name, '"'));
  }
  // These two functions take SQL as a string, whose tables need their schemas just as much.
  for (int i = 0; i < text.size(); ++i) {
    const bool names_table = text.Names(i, "query_table");
    if (!(names_table || text.Names(i, "query")) || !text[i + 1].Is("(")) continue;
    const std::string from = names_table ? "FROM " : "";
    for (int at = i + 2; at < text.After(i + 1); ++at) {
      if (text[at].kind != Token::kString) continue;
      const std::string inner = QualifyTables(catalog, schema, from + text[at].Unquoted(), inputs);
      std::string sql = arrow::internal::TrimString(inner.substr(from.size()));
      // query_table drops the default schema from a name, unless a catalog comes before it.
      if (names_table && sql.starts_with("\"main\".")) sql.insert(0, "hayfork.");
      text.Replace({at, at + 1}, Quote(sql, '\''));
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

void ShortenColumnNames(QueryText& text) {
  const std::vector<QueryText::Span> qualifiers = FindQualifiers(text);
  if (qualifiers.empty()) return;

  struct NamedTable {
    std::vector<TableReference> references;
    std::vector<QueryText::Span> qualifiers;
  };
  std::map<std::string, NamedTable> tables;
  const std::vector<TableReference> references = FindTableReferences(text);
  for (const TableReference& reference : references) {
    if (!reference.has_alias) tables[reference.name.Key()].references.push_back(reference);
  }
  for (const QueryText::Span span : qualifiers) {
    const auto inside = [&](const TableReference& each) { return each.span.Contains(span.begin); };
    const TableName name{text[span.end - 3].Unquoted(), text[span.end - 1].Unquoted()};
    const auto table = tables.find(name.Key());
    if (table != tables.end() && std::ranges::none_of(references, inside)) {
      table->second.qualifiers.push_back(span);
    }
  }
  for (const auto& [key, table] : tables) {
    if (table.qualifiers.empty()) continue;
    const TableName& name = table.references[0].name;
    const bool rival = HasRival(text, table.references);
    const std::string alias = Quote(rival ? name.schema + "." + name.name : name.name, '"');
    for (const QueryText::Span span : table.qualifiers) text.Replace(span, alias);
    if (!rival) continue;
    for (const TableReference& each : table.references) {
      text.Replace({each.span.end, each.span.end}, "AS " + alias);
    }
  }
  text.ApplyEdits();
}

}  // namespace hayfork
