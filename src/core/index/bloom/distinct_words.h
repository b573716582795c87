#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hayfork {

/// Collects the distinct values among many 64-bit words, which need not be well mixed.
class DistinctWords {
 public:
  void Add(uint64_t word) {
    pending_[pending_count_++] = word;
    if (pending_count_ == kBatch) Flush();
  }

  /// Adds `word_at(i)` for each `i` from `begin` up to `end`.
  template <typename WordAt>
  void AddEach(size_t begin, size_t end, WordAt word_at) {
    while (begin < end) {
      const size_t count = std::min(end - begin, kBatch - pending_count_);
      uint64_t* const out = pending_ + pending_count_;
      for (size_t i = 0; i < count; ++i) out[i] = word_at(begin + i);
      begin += count;
      pending_count_ += count;
      if (pending_count_ == kBatch) Flush();
    }
  }

  /// Returns the words in order of first appearance. They are valid until the next change.
  std::span<const uint64_t> Words();

  /// Empties the set but keeps its memory, since the next use tends to need as much.
  void Clear();

 private:
  /// Words are inserted in batches, so that their slots can be prefetched.
  static constexpr size_t kBatch = 128;

  void Flush();
  void Grow();

  uint64_t pending_[kBatch];
  size_t pending_count_ = 0;
  std::vector<uint64_t> words_;
  /// A hash table with linear probing, at most half full. 0 marks a free slot, so the word 0 is
  /// recorded in a flag instead.
  std::vector<uint64_t> slots_;
  bool has_zero_ = false;
  int shift_ = 64;
};

}  // namespace hayfork
