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

/// A key's entry in the table, or none.
struct Hit {
  Slot slot;
  /// The oldest row with the key.
  RowRef first;

  explicit operator bool() const { return !slot.is_free(); }
};

/// One version of a hash table from keys to the rows of fragments.
///
/// Versions share their buckets. The next one adds its rows in place, where older versions see
/// them and pass them over by their number; only a shard that has to grow is copied.
class HashTable {
 public:
  /// `filtered` adds a Bloom filter.
  static arrow::Result<HashTable> Build(const FragmentList& fragments, const KeyColumns& key,
                                        bool filtered);

  /// The version for `fragments`, which must begin with this version's rows. The work follows the
  /// number of new rows, unless this version has been extended before: then its buckets hold
  /// another future's rows, and the table is built anew.
  arrow::Result<HashTable> Extend(const FragmentList& fragments) const;

  /// The entry of the key with this hash for which `equals(RowRef)` holds.
  /// batch_lookup.h does the same for many keys.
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
  /// At or past fragments().num_rows() when the slot is free or belongs to a later version.
  RowId FirstRow(Slot slot) const {
    return slot.is_list() ? lineage_->lists->Rows(slot.list()).front() : slot.row();
  }

  const Shard& shard(uint64_t hash) const { return directory_->shards[ShardOf(hash)]; }
  const FragmentList& fragments() const { return fragments_; }
  const KeyColumns& key() const { return key_; }
  bool filtered() const { return filtered_; }
  bool has_repeated_keys() const { return has_repeated_keys_; }
  int64_t size_bytes() const;

 private:
  friend class HashTableWriter;

  struct Directory {
    std::array<Shard, kShardCount> shards;
    std::array<std::shared_ptr<std::byte>, kShardCount> memory;
  };

  /// What a line of versions shares. Only whoever moves `rows` on may touch `keys`.
  struct Lineage {
    std::unique_ptr<RowLists> lists;
    std::array<int64_t, kShardCount> keys{};
    /// The rows of the newest version.
    std::atomic<int64_t> rows = 0;
  };

  HashTable(FragmentList fragments, KeyColumns key, bool filtered)
      : fragments_(std::move(fragments)), key_(std::move(key)), filtered_(filtered) {}

  /// Find without the filter. Tells `found(bucket, i)` where the entry lies.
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
  bool filtered_ = false;
  bool has_repeated_keys_ = false;
};

}  // namespace hayfork
