#include "catalog/catalog.h"

#include <chrono>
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

class Catalog::Turn {
 public:
  Turn(Catalog& catalog, const std::string& key, const std::function<bool()>& cancelled)
      : catalog_(catalog), key_(key) {
    constexpr std::chrono::milliseconds kCancelCheck(20);
    std::unique_lock lock(catalog_.commit_mutex_);
    while (catalog_.writing_.contains(key_)) {
      if (cancelled()) return;
      catalog_.turn_ended_.wait_for(lock, kCancelCheck);
    }
    catalog_.writing_.insert(key_);
    taken_ = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    if (!taken_) return;
    const std::scoped_lock lock(catalog_.commit_mutex_);
    catalog_.writing_.erase(key_);
    catalog_.turn_ended_.notify_all();
  }

  bool taken() const { return taken_; }

 private:
  Catalog& catalog_;
  const std::string& key_;
  bool taken_ = false;
};

arrow::Status Catalog::Write(const TableName& name, const std::function<bool()>& cancelled,
                             const Writer& write) {
  const std::string key = name.Key();
  const Turn turn(*this, key, cancelled);
  if (!turn.taken()) return Cancelled();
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
