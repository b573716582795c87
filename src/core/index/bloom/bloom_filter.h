#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "core/predicate/key.h"

namespace hayfork {

inline constexpr std::string_view kRateParameter = "false_positive_probability";

/// Returns whether a list of keys is short enough to test against filters. Testing a key costs
/// about as much as reading a row, so a list much longer than a fragment is better left to the
/// scan.
constexpr bool IsWorthTesting(int64_t keys, int64_t fragment_rows) {
  return keys <= std::max<int64_t>(4096, 2 * fragment_rows);
}

/// The size of a classic Bloom filter, and which of its bits a hash sets. Filters of one shape can
/// be stored transposed.
struct BloomShape {
  uint64_t bits = 0;  ///< a multiple of 64
  int probes = 0;

  /// Returns the smallest shape that holds `hashes` hashes with a false positive rate of at most
  /// `rate`.
  static BloomShape ForRate(size_t hashes, double rate);
  static BloomShape ForBits(size_t hashes, double bits_per_hash);

  /// Returns the false positive rate of a filter that holds this many hashes.
  double Rate(size_t hashes) const;

  /// Returns the next of the `probes` bits for a hash. `state` starts as the hash, and each step
  /// mixes it again, because evenly spaced bits would keep a small filter from reaching a low rate.
  /// Stored packs depend on this sequence.
  uint64_t NextBit(uint64_t& state) const {
    const auto bit = static_cast<uint64_t>((UInt128{state} * bits) >> 64);
    state = state * 0xD1342543DE82EF95 + 1;
    return bit;
  }

  /// Sets the bits of each hash in `words`, which is a filter of this shape.
  void SetBits(std::span<const uint64_t> hashes, uint64_t* words) const;

  auto operator<=>(const BloomShape&) const = default;
};

/// An immutable Bloom filter. Copies share their bits, and a default-constructed one is empty.
class BloomFilter {
 public:
  BloomFilter() = default;
  BloomFilter(std::span<const uint64_t> hashes, BloomShape shape);

  bool MayContain(uint64_t hash) const {
    for (int i = 0; i < shape_.probes; ++i) {
      const uint64_t bit = shape_.NextBit(hash);
      if ((words_[bit / 64] >> (bit % 64) & 1) == 0) return false;
    }
    return count_ > 0;
  }

  bool MayContainAny(std::span<const uint64_t> hashes) const;

  double rate() const { return count_ > 0 ? shape_.Rate(count_) : 0; }
  /// Counts only the filter's bits.
  int64_t size_bytes() const { return shape_.bits / 8; }

 private:
  std::shared_ptr<const uint64_t[]> words_;
  BloomShape shape_;
  size_t count_ = 0;
};

}  // namespace hayfork
