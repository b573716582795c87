#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include <arrow/result.h>

#include "core/index/fragment.h"
#include "core/index/hash/key_columns.h"
#include "core/index/hash/row_lists.h"
#include "core/index/hash/shard.h"

namespace hayfork {

/// The result of a search: the key's entry in the table, or none.
struct Hit {
  Slot slot;
  /// The oldest row with the key.
  RowRef first;

  explicit operator bool() const { return !slot.is_free(); }
};

/// One version of a hash table from keys to the rows of fragments.
///
/// Versions share their buckets. A new version adds its rows in place, and older versions ignore
/// them because their numbers are too high. Only a shard that has to grow is copied.
class HashTable {
 public:
  /// Builds a table of all rows. With `filtered`, a Bloom filter is asked before the buckets.
  static arrow::Result<HashTable> Build(const FragmentList& fragments, const KeyColumns& key,
                                        bool filtered);

  /// Returns the version for `fragments`, which must begin with this version's rows. It takes time
  /// in proportion to the new rows. But if this version has been extended before, its buckets hold
  /// the rows of that other version, and the table is built again.
  arrow::Result<HashTable> Extend(const FragmentList& fragments) const;

  /// Returns the entry with this hash for which `equals(RowRef)` is true. batch_lookup.h does the
  /// same for many keys.
  template <typename Equals>
  Hit Find(uint64_t hash, Equals equals) const {
    if (filtered_ && !shard(hash).FilterMayHold(static_cast<uint32_t>(hash))) return {};
    return Walk(hash, equals, [](Bucket*, int) {});
  }

  /// Calls `visit(RowId)` for a key's rows, oldest first.
  template <typename Visit>
  void ForEachRow(Slot slot, Visit visit) const {
    if (!slot.is_list()) return visit(slot.row());
    for (uint32_t row : ListedRows(slot)) visit(row);
  }
  int64_t CountRows(Slot slot) const { return slot.is_list() ? std::ssize(ListedRows(slot)) : 1; }
  RowId LastRow(Slot slot) const { return slot.is_list() ? ListedRows(slot).back() : slot.row(); }
  /// Returns the oldest row of a slot. The result is at least fragments().num_rows() if the slot is
  /// free or belongs to a later version.
  RowId FirstRow(Slot slot) const {
    return slot.is_list() ? lineage_->lists->Rows(slot.list()).front() : slot.row();
  }

  const Shard& shard(uint64_t hash) const { return directory_->shards[ShardOf(hash)]; }
  const FragmentList& fragments() const { return fragments_; }
  const KeyColumns& key() const { return key_; }
  bool filtered() const { return filtered_; }
  bool has_repeated_keys() const { return has_repeated_keys_; }
  /// How many different keys it holds.
  int64_t key_count() const { return key_count_; }
  int64_t size_bytes() const;

 private:
  friend class HashTableWriter;

  struct Directory {
    std::array<Shard, kShardCount> shards;
    std::array<std::shared_ptr<std::byte>, kShardCount> memory;
  };

  /// The state that successive versions share. Only the thread that advances `rows` may use `keys`.
  struct Lineage {
    std::unique_ptr<RowLists> lists;
    std::array<int64_t, kShardCount> keys{};
    /// The number of rows in the newest version.
    std::atomic<int64_t> rows = 0;
  };

  HashTable(FragmentList fragments, KeyColumns key, bool filtered)
      : fragments_(std::move(fragments)), key_(std::move(key)), filtered_(filtered) {}

  /// As Find, without the Bloom filter. It calls `found(bucket, i)` with the entry's position.
  template <typename Equals, typename Found>
  Hit Walk(uint64_t hash, Equals equals, Found found) const {
    const Shard& home = shard(hash);
    const uint8_t tag = TagOf(static_cast<uint32_t>(hash));
    for (Bucket* bucket = home.Home(static_cast<uint32_t>(hash));; bucket = home.After(bucket)) {
      for (uint32_t matches = bucket->Match(tag); matches != 0; matches &= matches - 1) {
        const Slot slot = bucket->slot(std::countr_zero(matches));
        const RowId row = FirstRow(slot);
        if (row >= fragments_.num_rows()) continue;
        if (const RowRef first = fragments_.Locate(row); equals(first)) [[likely]] {
          found(bucket, std::countr_zero(matches));
          return {slot, first};
        }
      }
      if (!bucket->Overflowed(tag)) return {};
    }
  }

  std::span<const uint32_t> ListedRows(Slot slot) const {
    const std::span<const uint32_t> rows = lineage_->lists->Rows(slot.list());
    if (rows.back() < fragments_.num_rows()) return rows;
    return {rows.begin(), std::ranges::lower_bound(rows, fragments_.num_rows())};
  }

  std::shared_ptr<const Directory> directory_;
  std::shared_ptr<Lineage> lineage_;
  FragmentList fragments_;
  KeyColumns key_;
  int64_t key_count_ = 0;
  bool filtered_ = false;
  bool has_repeated_keys_ = false;
};

}  // namespace hayfork
