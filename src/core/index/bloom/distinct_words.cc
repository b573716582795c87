#include "core/index/bloom/distinct_words.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/hash.h"

namespace hayfork {
namespace {

size_t HomeSlot(uint64_t word, int shift) {
  return ((word ^ (word >> 29)) * kHashMultiplier) >> shift;
}

}  // namespace

std::span<const uint64_t> DistinctWords::Words() {
  if (pending_count_ > 0) Flush();
  return words_;
}

void DistinctWords::Clear() {
  std::ranges::fill(slots_, 0);
  words_.clear();
  pending_count_ = 0;
  has_zero_ = false;
}

void DistinctWords::Flush() {
  if (2 * (words_.size() + pending_count_) > slots_.size()) Grow();
  const std::span<const uint64_t> batch(pending_, std::exchange(pending_count_, 0));
  uint64_t* const slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  const int shift = shift_;
  size_t homes[kBatch];
  for (size_t at = 0; at < batch.size(); ++at) {
    homes[at] = HomeSlot(batch[at], shift);
    __builtin_prefetch(slots + homes[at]);
  }

  // Whether a word is new is a coin toss, so it moves a cursor rather than take a branch.
  size_t fresh = 0;
  for (size_t at = 0; at < batch.size(); ++at) {
    const uint64_t word = batch[at];
    if (word == 0) [[unlikely]] {
      if (!std::exchange(has_zero_, true)) pending_[fresh++] = 0;
      continue;
    }
    size_t i = homes[at];
    while (std::min(slots[i], slots[i] ^ word) != 0) i = (i + 1) & mask;  // neither free nor equal
    const bool is_new = std::exchange(slots[i], word) == 0;
    pending_[fresh] = word;
    fresh += is_new ? 1 : 0;
  }
  words_.insert(words_.end(), pending_, pending_ + fresh);
}

void DistinctWords::Grow() {
  slots_.assign(std::bit_ceil(2 * (words_.size() + pending_count_)), 0);
  shift_ = 64 - std::countr_zero(slots_.size());
  for (uint64_t word : words_) {
    size_t i = HomeSlot(word, shift_);
    while (slots_[i] != 0) i = (i + 1) & (slots_.size() - 1);
    slots_[i] = word;
  }
}

}  // namespace hayfork
