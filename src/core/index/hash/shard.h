#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/index/hash/bucket.h"

namespace hayfork {

/// One of the 256 open-addressed tables of a hash index. Its buckets, followed by the optional
/// Bloom filter, are in memory that it does not own. Shards let a build run in parallel and within
/// the processor's cache, and let an index grow a little at a time.
class Shard {
 public:
  Shard() = default;
  /// `memory` must be zeroed, and have Bytes(bucket_count, filtered) bytes.
  Shard(std::byte* memory, uint32_t bucket_count, bool filtered)
      : buckets_(reinterpret_cast<Bucket*>(memory)),
        bucket_count_(bucket_count),
        filter_words_(FilterWords(bucket_count, filtered)) {}

  /// Returns the number of buckets that `keys` keys fill to 80%.
  static uint32_t BucketsFor(int64_t keys) { return static_cast<uint32_t>(keys * 10 / 96 + 1); }

  /// Returns the size of a shard, which is a whole number of cache lines.
  static size_t Bytes(uint32_t bucket_count, bool filtered) {
    return bucket_count * sizeof(Bucket) + FilterWords(bucket_count, filtered) * sizeof(uint64_t);
  }

  uint32_t bucket_count() const { return bucket_count_; }
  /// Returns the shard's capacity. With more than 11 of 12 slots in use, chains of full buckets get
  /// long.
  int64_t max_keys() const { return int64_t{bucket_count_} * (Bucket::kSlots - 1); }

  Bucket& bucket(uint32_t i) const { return buckets_[i]; }
  Bucket* Home(uint32_t hash) const { return buckets_ + ((uint64_t{hash} * bucket_count_) >> 32); }
  /// Returns the next bucket to search. Every search ends, because some bucket is not full and so
  /// has no overflow bit.
  Bucket* After(const Bucket* bucket) const {
    const auto next = bucket - buckets_ + 1;
    return buckets_ + (next == bucket_count_ ? 0 : next);
  }

  /// Adds a key that is not there yet. The shard must hold fewer than max_keys().
  void Insert(uint32_t hash, Slot slot) const {
    const uint8_t tag = TagOf(hash);
    Bucket* bucket = Home(hash);
    uint32_t free = bucket->Match(0);
    for (; free == 0; free = bucket->Match(0)) {
      bucket->MarkOverflow(tag);
      bucket = After(bucket);
    }
    bucket->Fill(std::countr_zero(free), tag, slot);
    if (filter_words_ != 0) {
      std::atomic<uint64_t>& word = *FilterWord(hash);
      word.store(word.load(std::memory_order_relaxed) | FilterBits(hash),
                 std::memory_order_relaxed);
    }
  }

  // The filter sets 4 bits of one word for each key, which gives about 2% false positives at 10
  // bits a key.

  std::atomic<uint64_t>* FilterWord(uint32_t hash) const {
    return reinterpret_cast<std::atomic<uint64_t>*>(buckets_ + bucket_count_) +
           ((uint64_t{hash} * filter_words_) >> 32);
  }
  bool FilterMayHold(uint32_t hash) const {
    const uint64_t bits = FilterBits(hash);
    return (FilterWord(hash)->load(std::memory_order_relaxed) & bits) == bits;
  }

 private:
  static uint32_t FilterWords(uint32_t bucket_count, bool filtered) {
    return filtered ? (bucket_count * 3 / 2 + 7) / 8 * 8 : 0;
  }
  static uint64_t FilterBits(uint32_t hash) {
    const uint64_t mixed = hash * uint64_t{0x9E3779B97F4A7C15};
    const auto bit = [mixed](int shift) { return uint64_t{1} << ((mixed >> shift) & 63); };
    return bit(58) | bit(52) | bit(46) | bit(40);
  }

  Bucket* buckets_ = nullptr;
  uint32_t bucket_count_ = 0;
  uint32_t filter_words_ = 0;
};

}  // namespace hayfork
