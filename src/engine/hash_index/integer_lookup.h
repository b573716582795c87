// A variant of BatchLookup for plain 64-bit integers that do not repeat, which needs half the
// instructions. One loop hashes a key, searches an earlier key's bucket, and compares a still
// earlier key's row. So the two cache misses of each key overlap with all of the work.

#pragma once

#include <bit>
#include <cstdint>

#include "core/index/hash/hash_table.h"
#include "engine/hash_index/integer_pages.h"

namespace hayfork {

class IntegerLookup {
 public:
  static constexpr uint32_t kBlock = 1024;
  /// As the row of a location, these mean that the key is absent, and that it may be in a batch
  /// that IntegerPages does not cover.
  static constexpr uint32_t kAbsent = ~uint32_t{0};
  static constexpr uint32_t kUnsure = kAbsent - 1;

  IntegerLookup(const HashTable& table, const IntegerPages& pages) : table_(table), pages_(pages) {}

  /// Finds a location for each of `count` keys, which must be at most kBlock.
  void Run(const int64_t* keys, uint32_t count, RowLocation* found) {
    // A key that is still undecided joins the end of the queue again.
    uint32_t end = count;
    uint32_t hashed = 0;
    uint32_t followed = 0;
    for (; hashed < std::min(kAhead, count); ++hashed) Hash(keys, hashed);
    for (uint32_t compared = 0; compared < end; ++compared) {
      do {
        if (hashed < count) Hash(keys, hashed++);
        if (followed < end) Follow(queue_[followed++ % kBlock], found);
      } while (followed < std::min(end, compared + kAhead));
      const Probe& probe = queue_[compared % kBlock];
      if (probe.held != nullptr && *probe.held == keys[probe.key]) [[likely]] {
        continue;
      }
      Retry(probe, keys, found, end);
    }
  }

 private:
  /// How many keys a stage runs ahead of the next. A core can have about 20 cache misses in flight.
  static constexpr uint32_t kAhead = 24;

  struct Probe {
    const Bucket* bucket;
    /// Points to the key in the row that the tag led to, or is null.
    const int64_t* held;
    uint16_t key;
    /// The bucket's slots that may still hold the key.
    uint16_t untried;
    uint8_t tag;
  };

  void Hash(const int64_t* keys, uint32_t i) {
    const uint64_t hash = HashWord(SignedWord(keys[i]));
    const Bucket* bucket = table_.shard(hash).Home(static_cast<uint32_t>(hash));
    PrefetchLine(bucket);
    queue_[i] = {bucket, nullptr, static_cast<uint16_t>(i), Bucket::kAllSlots,
                 TagOf(static_cast<uint32_t>(hash))};
  }

  void Follow(Probe& probe, RowLocation* found) const {
    const uint32_t matches = probe.bucket->Match(probe.tag) & probe.untried;
    probe.untried = static_cast<uint16_t>(matches & (matches - 1));
    if (matches == 0) {
      found[probe.key].row = kAbsent;
      return;
    }
    const uint32_t row = probe.bucket->slot(std::countr_zero(matches)).row();
    const IntegerPages::Batch& batch = pages_.Near(row);
    const uint32_t offset = row - batch.first_row;
    if (offset >= batch.rows) [[unlikely]] {
      found[probe.key].row = kUnsure;
      return;
    }
    probe.held = batch.keys + offset;
    PrefetchLine(probe.held);
    found[probe.key] = {static_cast<uint32_t>(batch.partition_and_batch),
                        static_cast<uint32_t>(batch.partition_and_batch >> 32), offset};
  }

  void Retry(Probe probe, const int64_t* keys, RowLocation* found, uint32_t& end) {
    if (found[probe.key].row == kUnsure) return;
    found[probe.key].row = kAbsent;
    if (probe.untried == 0) {
      if (!probe.bucket->Overflowed(probe.tag)) [[likely]] {
        return;
      }
      probe.bucket = table_.shard(HashWord(SignedWord(keys[probe.key]))).After(probe.bucket);
      probe.untried = Bucket::kAllSlots;
      PrefetchLine(probe.bucket);
    }
    probe.held = nullptr;
    queue_[end++ % kBlock] = probe;
  }

  const HashTable& table_;
  const IntegerPages& pages_;
  /// A ring buffer, which never holds a key twice.
  Probe queue_[kBlock];
};

}  // namespace hayfork
