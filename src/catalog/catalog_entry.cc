#include "catalog/catalog_entry.h"

#include "core/base/error.h"
#include "core/base/names.h"

namespace hayfork {

const CatalogEntry* CatalogSnapshot::Find(const TableName& name) const {
  const auto found = entries.find(name.Key());
  return found == entries.end() ? nullptr : found->second.get();
}

const CatalogEntry* CatalogSnapshot::FindToRead(const TableName& name) const {
  const CatalogEntry* entry = Find(name);
  if (entry != nullptr || !SameName(name.schema, "public") || unreadable.contains(name.Key())) {
    return entry;
  }
  return Find({.name = name.name});
}

arrow::Result<const CatalogEntry*> CatalogSnapshot::Get(const TableName& name) const {
  if (const CatalogEntry* entry = Find(name)) return entry;
  if (const auto found = unreadable.find(name.Key()); found != unreadable.end()) {
    return found->second;
  }
  std::vector<std::string> known;
  known.reserve(entries.size());
  for (const auto& [key, entry] : entries) known.push_back(entry->name.ToString());
  return Invalid("table \"{}\" does not exist{}", name.ToString(),
                 DidYouMean(name.ToString(), known));
}

arrow::Result<const CatalogEntry*> CatalogSnapshot::GetTable(const TableName& name) const {
  if (name.is_text && Find(name) == nullptr) {
    return Invalid("\"{}\" is not a table of this database, and files are only ever read",
                   name.name);
  }
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, Get(name));
  if (entry->view() != nullptr) return Invalid("\"{}\" is a view, not a table", name.ToString());
  return entry;
}

arrow::Result<const CatalogEntry*> CatalogSnapshot::GetWritable(const TableName& name) const {
  ARROW_ASSIGN_OR_RAISE(const CatalogEntry* entry, GetTable(name));
  if (entry->writable() != nullptr) return entry;
  return Invalid("table \"{}\": {}", name.ToString(),
                 entry->table()->definition()->read_only_reason);
}

}  // namespace hayfork
