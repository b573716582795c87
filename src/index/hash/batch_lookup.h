// Looks up a block of keys in passes, so that their cache misses overlap.
//
//   1. hash each key, and prefetch its bucket
//   2. match the tags, several buckets an instruction
//   3. follow each match to its row, and prefetch the key there
//   4. compare the keys
//
// One key in twelve is not settled by that: its tag matched another key's, or it overflowed into
// the next bucket. Finishing those one by one would cost more than all the rest, so they go round
// passes 2 to 4 again together.

#pragma once

#include <bit>
#include <cstdint>

#include "index/hash/hash_table.h"
#include "index/hash/kernels.h"

namespace hayfork {

/// `Keys` says how key `i` of the block compares with a row:
///
///     static constexpr bool kHasBytes;      // whether PrefetchBytes is worth a pass
///     void Prefetch(RowRef row) const;
///     bool Equals(int i, RowRef row) const;
template <typename Keys>
class BatchLookup {
 public:
  BatchLookup(const HashTable& table, const Keys& keys, const HashBlock& block)
      : table_(table), keys_(keys), block_(block) {}

  /// Looks up the block's first `count` keys.
  void Run(int count) {
    Start(count);
    while (pending_ > 0) {
      ActiveKernels().match_tags(buckets_, tags_, pending_, matches_);
      Follow();
      Compare();
    }
  }

  Hit hit(int i) const { return {slots_[i], rows_[i].row}; }

 private:
  void Start(int count) {
    const bool filtered = table_.filtered();
    for (int i = 0; filtered && i < count; ++i) {
      __builtin_prefetch(table_.shard(block_.hashes[i]).FilterWord(block_.hashes[i]));
    }
    int pending = 0;
    for (int i = 0; i < count; ++i) {
      slots_[i] = Slot();
      const auto hash = static_cast<uint32_t>(block_.hashes[i]);
      const Shard& shard = table_.shard(block_.hashes[i]);
      if (block_.IsNull(i) || (filtered && !shard.FilterMayHold(hash))) continue;
      Queue(pending++, i, shard.Home(hash), TagOf(hash), Bucket::kAllSlots);
    }
    pending_ = pending;
  }

  void Queue(int at, int key, const Bucket* bucket, uint8_t tag, uint32_t untried) {
    __builtin_prefetch(bucket);
    key_of_[at] = static_cast<uint16_t>(key);
    buckets_[at] = bucket;
    tags_[at] = tag;
    untried_[at] = static_cast<uint16_t>(untried);
  }

  /// Keeps only the keys that have a row to compare or a bucket to go on to.
  void Follow() {
    const FragmentList& fragments = table_.fragments();
    const int pending = pending_;
    int kept = 0;
    for (int at = 0; at < pending; ++at) {
      const uint32_t matches = matches_[at] & untried_[at];
      if (matches == 0 && !buckets_[at]->Overflowed(tags_[at])) continue;
      kept_[kept++] = static_cast<uint16_t>(at);
      untried_[at] = static_cast<uint16_t>(matches & (matches - 1));
      if (matches == 0) {
        __builtin_prefetch(buckets_[at] + 1);
        continue;
      }
      const Slot slot = buckets_[at]->slot(std::countr_zero(matches));
      if (const RowId row = table_.FirstRow(slot); row < fragments.num_rows()) [[likely]] {
        const RowRef located = fragments.Locate(row);
        keys_.Prefetch(located);
        slots_[key_of_[at]] = slot;
        rows_[key_of_[at]].row = located;
      }
    }
    pending_ = kept;
  }

  void Compare() {
    const int pending = pending_;
    for (int i = 0; Keys::kHasBytes && i < pending; ++i) {
      const int key = key_of_[kept_[i]];
      if (!slots_[key].is_free()) table_.key().PrefetchBytes(rows_[key].row);
    }
    int again = 0;
    for (int i = 0; i < pending; ++i) {
      const int at = kept_[i];
      const int key = key_of_[at];
      if (!slots_[key].is_free() && keys_.Equals(key, rows_[key].row)) [[likely]] {
        continue;
      }
      slots_[key] = Slot();
      if (untried_[at] != 0) {
        Queue(again++, key, buckets_[at], tags_[at], untried_[at]);
      } else if (buckets_[at]->Overflowed(tags_[at])) {
        const Bucket* next = table_.shard(block_.hashes[key]).After(buckets_[at]);
        Queue(again++, key, next, tags_[at], Bucket::kAllSlots);
      }
    }
    pending_ = again;
  }

  /// Spares the array its initialisation, which would cost a short block more than its lookups.
  union UnsetRow {
    UnsetRow() {}
    RowRef row;
  };

  const HashTable& table_;
  const Keys& keys_;
  const HashBlock& block_;

  // For each key.
  Slot slots_[kKeyBlock];
  UnsetRow rows_[kKeyBlock];

  // For each key that is not settled.
  int pending_ = 0;
  const Bucket* buckets_[kKeyBlock];
  uint16_t key_of_[kKeyBlock];
  uint16_t matches_[kKeyBlock];
  uint16_t untried_[kKeyBlock];  // the bucket's slots that may still hold it
  uint16_t kept_[kKeyBlock];
  uint8_t tags_[kKeyBlock];
};

}  // namespace hayfork
