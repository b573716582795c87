#include "sql/run/show.h"

namespace hayfork {

RowsResult RunShowIndexes(Execution& execution, const ast::ShowIndexes& show) {
  if (const auto files = show.table ? execution.sources().FindFiles(*show.table) : std::nullopt) {
    ARROW_ASSIGN_OR_RAISE(const auto table, execution.sources().OpenFiles(*files));
    return ListFileIndexes(show.table->ToString(), *table);
  }
  const CatalogEntry* only = nullptr;
  if (show.table) {
    ARROW_ASSIGN_OR_RAISE(only, execution.catalog().GetTable(*show.table));
  }
  std::vector<CatalogEntry> tables;
  for (const auto& [key, entry] : execution.catalog().entries) {
    if (entry->table() == nullptr || (only != nullptr && entry.get() != only)) continue;
    tables.push_back(*entry);
    if (auto* files = std::get_if<FilesInPlace>(&tables.back().content)) {
      ARROW_ASSIGN_OR_RAISE(files->listed, execution.sources().OpenFiles(files->source));
    }
  }
  return ListIndexes(tables);
}

RowsResult RunShowCreate(const Execution& execution, const ast::ShowCreate& show) {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, execution.catalog().Get(show.name));
  return CreateStatementOf(*entry, execution.settings().dialect);
}

RowsResult RunDescribe(Execution& execution, const ast::Describe& describe) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<Source> source,
                        execution.sources().Resolve(describe.name));
  if (!source || !source->table) return nullptr;
  return DescribeTable(*source->table->definition());
}

}  // namespace hayfork
