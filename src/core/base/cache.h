#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace hayfork {

/// Keeps recently used values within a budget of bytes. Any thread may use one.
///
/// A key names immutable content, so nothing is ever invalidated. It also decides the value's type:
/// start it with a word that no other user of the cache does.
class Cache {
 public:
  explicit Cache(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  /// Null when it is not held.
  template <typename T>
  std::shared_ptr<const T> Find(std::string_view key) {
    return std::static_pointer_cast<const T>(FindAny(key));
  }

  /// A value that is larger than the budget is not kept.
  void Insert(std::string key, std::shared_ptr<const void> value, int64_t bytes);
  void Erase(std::string_view key);

  /// Of calls to Find.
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
