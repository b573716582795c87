#include "core/base/cache.h"

namespace hayfork {
namespace {

/// The list's and the map's nodes.
constexpr int64_t kEntryBytes = 160;

}  // namespace

std::shared_ptr<const void> Cache::FindAny(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(key);
  ++(found == places_.end() ? counts_.misses : counts_.hits);
  if (found == places_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->value;
}

void Cache::Insert(std::string key, std::shared_ptr<const void> value, int64_t bytes) {
  bytes += kEntryBytes + std::ssize(key);
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  if (bytes > budget_bytes_ || places_.contains(key)) return;
  entries_.push_front({std::move(key), std::move(value), bytes});
  places_.emplace(entries_.front().key, entries_.begin());
  size_bytes_ += bytes;
  Shrink(&evicted);
}

void Cache::Erase(std::string_view key) {
  Entries erased;
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(key);
  if (found == places_.end()) return;
  size_bytes_ -= found->second->bytes;
  erased.splice(erased.end(), entries_, found->second);
  places_.erase(found);
}

Cache::Counts Cache::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void Cache::SetBudget(int64_t budget_bytes) {
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  budget_bytes_ = budget_bytes;
  Shrink(&evicted);
}

int64_t Cache::budget_bytes() const {
  const std::scoped_lock lock(mutex_);
  return budget_bytes_;
}

int64_t Cache::size_bytes() const {
  const std::scoped_lock lock(mutex_);
  return size_bytes_;
}

void Cache::Shrink(Entries* evicted) {
  while (size_bytes_ > budget_bytes_ && !entries_.empty()) {
    size_bytes_ -= entries_.back().bytes;
    places_.erase(entries_.back().key);
    evicted->splice(evicted->end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace hayfork
