// Looks up a block of keys in a pipeline, so that their cache misses overlap each other and the
// work. Each stage runs some steps of 16 keys behind the one before:
//
//   1. prefetch the bucket
//   2. match the tags, several buckets an instruction; follow the match, and prefetch the row's key
//   3. compare the keys
//
// One key in twelve is still undecided after that, because its tag matched another key's, or it
// overflowed into the next bucket. Finishing those one by one would cost more than all the rest, so
// they go through the pipeline again together.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/index/hash/hash_table.h"
#include "core/index/hash/kernels.h"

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
    while (pending_ > 0) Pass();
  }

  Hit hit(int i) const { return {slots_[i], rows_[i].row}; }

 private:
  static constexpr int kStep = 16;
  /// How many keys a stage runs ahead of the next. A core can have about 20 cache misses in flight.
  static constexpr int kAhead = 2 * kStep;

  void Start(int count) {
    const bool filtered = table_.filtered();
    for (int i = 0; filtered && i < count; ++i) {
      PrefetchLine(table_.shard(block_.hashes[i]).FilterWord(block_.hashes[i]));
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
    key_of_[at] = static_cast<uint16_t>(key);
    buckets_[at] = bucket;
    tags_[at] = tag;
    untried_[at] = static_cast<uint16_t>(untried);
  }

  void Pass() {
    const int pending = std::exchange(pending_, 0);
    const auto match_tags = ActiveKernels().match_tags;
    for (int at = 0; at < std::min(kAhead, pending); ++at) PrefetchLine(buckets_[at]);
    int kept = 0;
    int located = 0;
    int compared = 0;
    for (int at = 0; at < pending; at += kStep) {
      const int end = std::min(at + kStep, pending);
      match_tags(buckets_ + at, tags_ + at, end - at, matches_ + at);
      kept = Follow(at, end, pending, kept);
      for (; Keys::kHasBytes && located < kept - kStep; ++located) PrefetchBytes(kept_[located]);
      for (; compared < kept - kAhead; ++compared) Compare(kept_[compared]);
    }
    for (; Keys::kHasBytes && located < kept; ++located) PrefetchBytes(kept_[located]);
    for (; compared < kept; ++compared) Compare(kept_[compared]);
  }

  /// Appends to the `kept` keys those that have a row to compare, or another bucket to search.
  int Follow(int begin, int end, int pending, int kept) {
    const FragmentList& fragments = table_.fragments();
    for (int at = begin; at < end; ++at) {
      PrefetchLine(buckets_[std::min(at + kAhead, pending - 1)]);
      const uint32_t matches = matches_[at] & untried_[at];
      if (matches == 0 && !buckets_[at]->Overflowed(tags_[at])) continue;
      kept_[kept++] = static_cast<uint16_t>(at);
      untried_[at] = static_cast<uint16_t>(matches & (matches - 1));
      if (matches == 0) {
        PrefetchLine(buckets_[at] + 1);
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
    return kept;
  }

  void PrefetchBytes(int at) const {
    const int key = key_of_[at];
    if (!slots_[key].is_free()) table_.key().PrefetchBytes(rows_[key].row);
  }

  /// Compares a key with its row. An undecided key is queued for the next pass, in an element that
  /// this pass no longer needs.
  void Compare(int at) {
    const int key = key_of_[at];
    if (!slots_[key].is_free() && keys_.Equals(key, rows_[key].row)) [[likely]] {
      return;
    }
    slots_[key] = Slot();
    if (untried_[at] != 0) {
      Queue(pending_++, key, buckets_[at], tags_[at], untried_[at]);
    } else if (buckets_[at]->Overflowed(tags_[at])) {
      const Bucket* next = table_.shard(block_.hashes[key]).After(buckets_[at]);
      Queue(pending_++, key, next, tags_[at], Bucket::kAllSlots);
    }
  }

  /// Leaves the array uninitialised, since initialising it would cost more than the lookups of a
  /// short block.
  union UnsetRow {
    UnsetRow() {}
    RowRef row;
  };

  const HashTable& table_;
  const Keys& keys_;
  const HashBlock& block_;

  // These have an element for each key.
  Slot slots_[kKeyBlock];
  UnsetRow rows_[kKeyBlock];

  // These have an element for each undecided key.
  int pending_ = 0;
  const Bucket* buckets_[kKeyBlock];
  uint16_t key_of_[kKeyBlock];
  uint16_t matches_[kKeyBlock];
  uint16_t untried_[kKeyBlock];  // the bucket's slots that may still hold it
  uint16_t kept_[kKeyBlock];
  uint8_t tags_[kKeyBlock];
};

}  // namespace hayfork
