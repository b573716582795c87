#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace hayfork {

/// Keeps recently used values within a budget of bytes. Any thread may use it.
///
/// A key names immutable content, so nothing is ever invalidated. The key also decides the value's
/// type, so each user of the cache must start its keys with a word of its own.
class Cache {
 public:
  explicit Cache(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  /// Returns the value under `key`, or null if the cache does not hold it.
  template <typename T>
  std::shared_ptr<const T> Find(std::string_view key) {
    return std::static_pointer_cast<const T>(FindAny(key));
  }

  /// Adds a value and evicts the least recently used. A value larger than the budget is not kept.
  void Insert(std::string key, std::shared_ptr<const void> value, int64_t bytes);
  void Erase(std::string_view key);

  /// How many calls to Find have hit and missed.
  struct Counts {
    int64_t hits = 0;
    int64_t misses = 0;
  };
  Counts counts() const;

  void SetBudget(int64_t budget_bytes);
  int64_t budget_bytes() const;
  int64_t size_bytes() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> value;
    int64_t bytes = 0;
  };
  using Entries = std::list<Entry>;

  std::shared_ptr<const void> FindAny(std::string_view key);
  /// Moves the excess to `evicted`, so that it can be freed outside the lock.
  void Shrink(Entries* evicted);

  mutable std::mutex mutex_;
  int64_t budget_bytes_;
  int64_t size_bytes_ = 0;
  Counts counts_;
  Entries entries_;  // the most recently used first
  std::unordered_map<std::string_view, Entries::iterator> places_;
};

}  // namespace hayfork
