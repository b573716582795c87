// A set of keys that are words, for testing every row of a scan against a long list.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/predicate/key.h"

namespace hayfork {

class WordSet {
 public:
  /// `keys` must ascend, be words, and not be empty.
  explicit WordSet(std::span<const Key> keys)
      : least_(LoadWord(keys.front().data())), span_(LoadWord(keys.back().data()) - least_) {
    const bool is_dense = span_ / kMostBitsPerDenseKey < keys.size();
    bits_.resize(is_dense ? span_ / 64 + 1 : std::bit_ceil(keys.size()));
    if (!is_dense) sparse_.reserve(keys.size());
    for (const Key& key : keys) {
      const uint64_t word = LoadWord(key.data());
      if (!is_dense) sparse_.push_back(word);
      const uint64_t bit = BitOf(word);
      bits_[bit / 64] |= uint64_t{1} << bit % 64;
    }
  }

  bool Contains(uint64_t word) const {
    if (word - least_ > span_) return false;
    const uint64_t bit = BitOf(word);
    const bool is_set = (bits_[bit / 64] >> bit % 64 & 1) != 0;
    return sparse_.empty() ? is_set : is_set && std::ranges::binary_search(sparse_, word);
  }

 private:
  static constexpr uint64_t kMostBitsPerDenseKey = 256;

  uint64_t BitOf(uint64_t word) const {
    return sparse_.empty() ? word - least_ : HashWord(word) & (bits_.size() * 64 - 1);
  }

  uint64_t least_;
  uint64_t span_;
  /// Has a bit for each word of the span if the keys lie close together, and else for each hash.
  std::vector<uint64_t> bits_;
  /// The keys, unless they lie close together.
  std::vector<uint64_t> sparse_;
};

}  // namespace hayfork
