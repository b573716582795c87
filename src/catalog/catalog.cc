#include "catalog/catalog.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/names.h"

namespace hayfork {

const CatalogEntry* CatalogSnapshot::Find(const TableName& name) const {
  const auto found = entries.find(name.Key());
  return found == entries.end() ? nullptr : found->second.get();
}

arrow::Result<const CatalogEntry*> CatalogSnapshot::Get(const TableName& name) const {
  if (const CatalogEntry* entry = Find(name)) return entry;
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
  if (!entry->table) return Invalid("\"{}\" is a view, not a table", name.ToString());
  return entry;
}

std::shared_ptr<const CatalogSnapshot> Catalog::Pin() const {
  const std::scoped_lock lock(pin_mutex_);
  return current_;
}

std::shared_ptr<std::mutex> Catalog::TurnOf(const std::string& key) {
  const std::scoped_lock lock(commit_mutex_);
  std::erase_if(turns_, [](const auto& turn) { return turn.second.expired(); });
  std::shared_ptr<std::mutex> turn = turns_[key].lock();
  if (!turn) turns_[key] = turn = std::make_shared<std::mutex>();
  return turn;
}

arrow::Status Catalog::Write(const TableName& name, const Writer& write) {
  const std::string key = name.Key();
  const std::shared_ptr<std::mutex> turn = TurnOf(key);
  const std::scoped_lock my_turn(*turn);
  // Held to the end, so that what the write replaces is freed outside the locks that others need.
  const std::shared_ptr<const CatalogSnapshot> read = Pin();
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<const CatalogEntry> entry, write(read));

  const std::scoped_lock commit(commit_mutex_);
  auto next = std::make_shared<CatalogSnapshot>(*Pin());
  if (entry) {
    next->entries[key] = std::move(entry);
  } else {
    next->entries.erase(key);
  }
  const std::scoped_lock lock(pin_mutex_);
  current_ = std::move(next);
  return arrow::Status::OK();
}

}  // namespace hayfork
