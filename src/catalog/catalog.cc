#include "catalog/catalog.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "catalog/database_folder.h"
#include "core/base/error.h"
#include "core/storage/read_context.h"

namespace hayfork {

Catalog::Catalog() = default;

Catalog::~Catalog() {
  for (const auto& [key, entry] : current_->entries) {
    if (const DurableTable* table = entry->durable()) table->Close();
  }
}

arrow::Status Catalog::OpenFolder(DatabaseDisk database, const std::string& path,
                                  const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(folder_, DatabaseFolder::Open(std::move(database), path));
  is_kept_ = true;
  current_ = std::make_shared<CatalogSnapshot>(folder_->Load(context));
  for (const auto& [key, status] : current_->unreadable) context.Warn(status.message());
  return arrow::Status::OK();
}

arrow::Result<std::shared_ptr<TableHome>> Catalog::NewHome() {
  const std::scoped_lock lock(folder_mutex_);
  if (!folder_) {
    ARROW_ASSIGN_OR_RAISE(folder_, DatabaseFolder::OpenTemporary());
  }
  return folder_->NewHome();
}

std::shared_ptr<const CatalogSnapshot> Catalog::Pin() const {
  const std::scoped_lock lock(pin_mutex_);
  return current_;
}

void Catalog::Unlocker::operator()(const std::string* key) const {
  const std::scoped_lock lock(catalog->commit_mutex_);
  catalog->writing_.erase(*key);
  catalog->write_lock_released_.notify_all();
}

Catalog::WriteLock Catalog::Lock(const std::string& key, const std::function<bool()>& cancelled) {
  constexpr std::chrono::milliseconds kCancelCheck(20);
  std::unique_lock lock(commit_mutex_);
  while (!writing_.insert(key).second) {
    if (cancelled()) return nullptr;
    write_lock_released_.wait_for(lock, kCancelCheck);
  }
  return {&key, Unlocker{this}};
}

arrow::Status Catalog::Write(const TableName& name, const std::function<bool()>& cancelled,
                             const Writer& write) {
  arrow::Status status = TryToWrite(name, cancelled, write);
  if (!status.IsIOError() || !is_kept_ || folder_->read_only()) return status;
  if (DiscardFailedWrites(name, cancelled).ok()) return status;
  return status.WithMessage(
      status.message(),
      "; the disk refused to take the statement back too, so it may show, "
      "whole, if the database is reopened before a write to the table succeeds");
}

arrow::Status Catalog::DiscardFailedWrites(const TableName& name,
                                           const std::function<bool()>& cancelled) {
  const auto is_stored = [&](const CatalogSnapshot& catalog) {
    return catalog.Find(name) != nullptr && catalog.Find(name)->durable() != nullptr;
  };
  if (!is_stored(*Pin())) return folder_->PrepareToWrite();
  return TryToWrite(name, cancelled, [&](const auto& catalog) -> arrow::Result<EntryPtr> {
    if (!is_stored(*catalog)) return Cancelled();
    const CatalogEntry& entry = *catalog->Find(name);
    ARROW_ASSIGN_OR_RAISE(WritableTablePtr next, entry.durable()->DiscardFailedWrites());
    return entry.WithVersion(std::move(next));
  });
}

arrow::Status Catalog::TryToWrite(const TableName& name, const std::function<bool()>& cancelled,
                                  const Writer& write) {
  const std::string key = name.Key();
  // Held to the end, so that what the write replaces is freed outside the locks that others need.
  std::shared_ptr<const CatalogSnapshot> read;
  EntryPtr entry;
  {
    const WriteLock write_lock = Lock(key, cancelled);
    if (!write_lock) return Cancelled();
    read = PinForWriter(key);
    const CatalogEntry* before = read->Find(name);
    const DurableTable* was = before != nullptr ? before->durable() : nullptr;
    if (was != nullptr && is_kept_) ARROW_RETURN_NOT_OK(folder_->PrepareToWrite());
    if (is_kept_ && (before == nullptr || before->lasts())) {
      ARROW_RETURN_NOT_OK(folder_->AwaitOpeners(cancelled));
    }
    ARROW_ASSIGN_OR_RAISE(entry, write(read));
    const DurableTable* is = entry ? entry->durable() : nullptr;
    if (was == nullptr || is == nullptr || was->home() != is->home()) {
      return Rebind(name, before, std::move(entry));
    }
    const std::scoped_lock lock(commit_mutex_);
    if (entry.get() != before) unsynced_[key].push_back(entry);
  }
  return PublishOnceDurable(key, entry);
}

std::shared_ptr<const CatalogSnapshot> Catalog::PinForWriter(const std::string& key) {
  const std::scoped_lock lock(commit_mutex_);
  const auto waiting = unsynced_.find(key);
  if (waiting == unsynced_.end()) return Pin();
  auto newest = std::make_shared<CatalogSnapshot>(*Pin());
  newest->entries[key] = waiting->second.back();
  return newest;
}

arrow::Status Catalog::Rebind(const TableName& name, const CatalogEntry* before, EntryPtr entry) {
  if (entry && entry.get() == before) return arrow::Status::OK();
  const DurableTable* table = entry ? entry->durable() : nullptr;
  if (table != nullptr) ARROW_RETURN_NOT_OK(table->AwaitDurable());
  if (is_kept_) ARROW_RETURN_NOT_OK(folder_->Record(name, entry));
  if (before != nullptr && before->durable() != nullptr) {
    before->durable()->home()->SetDiscarded(true);
  }
  const std::string key = name.Key();
  std::shared_ptr<const CatalogSnapshot> replaced;
  const std::scoped_lock lock(commit_mutex_);
  unsynced_.erase(key);
  replaced = Publish(key, std::move(entry));
  return arrow::Status::OK();
}

arrow::Status Catalog::PublishOnceDurable(const std::string& key, const EntryPtr& entry) {
  const arrow::Status status = entry->durable()->AwaitDurable();
  std::shared_ptr<const CatalogSnapshot> replaced;
  const std::scoped_lock lock(commit_mutex_);
  const auto waiting = unsynced_.find(key);
  if (waiting == unsynced_.end()) return status;
  std::vector<EntryPtr>& versions = waiting->second;
  // It is gone if a later version was published first.
  const auto own = std::ranges::find(versions, entry);
  if (own == versions.end()) return status;
  versions.erase(status.ok() ? versions.begin() : own, own + 1);
  if (versions.empty()) unsynced_.erase(waiting);
  if (status.ok()) replaced = Publish(key, entry);
  return status;
}

std::shared_ptr<const CatalogSnapshot> Catalog::Publish(const std::string& key, EntryPtr entry) {
  auto next = std::make_shared<CatalogSnapshot>(*Pin());
  next->unreadable.erase(key);
  if (entry) {
    next->entries[key] = std::move(entry);
  } else {
    next->entries.erase(key);
  }
  const std::scoped_lock lock(pin_mutex_);
  return std::exchange(current_, std::move(next));
}

}  // namespace hayfork
