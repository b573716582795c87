// A bucket of the hash index, which fills one cache line.
//
//   byte  0          12         16                                  64
//         | 12 tags  | overflow | 12 slots of 32 bits               |
//
// The key stays in its column. A slot holds the number of the key's row, or the place of a list of
// rows, and its tag holds 8 bits of the key's hash, so a lookup costs two cache misses: this line,
// and the key. At the 80% load of a new index that is 6.7 bytes a key.
//
// A key whose bucket is full goes to the next, and sets one of the full bucket's 32 overflow bits,
// chosen by its tag. A lookup moves on only if its own bit is set, so an absent key rarely does.
//
// Entries are added but never moved or removed, which lets readers run beside the one writer
// without locks. A reader treats tags as hints: it may see a tag whose slot still reads as empty,
// or a row past the end of its own version, and it ignores both.

#pragma once

#include <atomic>
#include <cstdint>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// A vector load of the tags may overlap the writer's store of a new one, harmlessly (see above).
#define HAYFORK_READS_TAGS __attribute__((no_sanitize("thread")))

namespace hayfork {

/// The bits of a key's hash are used as | shard: 8 | unused: 24 | bucket: 24 | tag: 8 |, so only
/// the low 32 matter within a shard.
inline constexpr int kShardCount = 256;
constexpr uint32_t ShardOf(uint64_t hash) { return static_cast<uint32_t>(hash >> 56); }

/// Returns the tag for a hash. It is never 0, which marks a free slot.
constexpr uint8_t TagOf(uint32_t hash) {
  const auto tag = static_cast<uint8_t>(hash);
  return tag + (tag == 0 ? 1 : 0);
}

/// A slot holds 0 when it is free, a row's number plus 1, or, with the top bit set, the position of
/// a list of rows (row_lists.h).
class Slot {
 public:
  Slot() = default;
  static Slot OfRow(uint32_t row) { return Slot(row + 1); }
  static Slot OfList(uint32_t place) { return Slot(place | kListBit); }

  bool is_free() const { return bits_ == 0; }
  bool is_list() const { return (bits_ & kListBit) != 0; }
  /// For a free slot, this returns a number past the end of any table.
  uint32_t row() const { return bits_ - 1; }
  uint32_t list() const { return bits_ & ~kListBit; }

 private:
  friend struct Bucket;
  static constexpr uint32_t kListBit = uint32_t{1} << 31;
  explicit Slot(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

struct alignas(64) Bucket {
  static constexpr int kSlots = 12;
  static constexpr uint32_t kAllSlots = (1U << kSlots) - 1;

  std::atomic<uint8_t> tags[kSlots];
  std::atomic<uint32_t> overflow;
  std::atomic<uint32_t> slots[kSlots];

  /// Returns a bit for each slot that has this tag.
  uint32_t MatchPortably(uint8_t tag) const {
    uint32_t matches = 0;
    for (int i = 0; i < kSlots; ++i) {
      matches |= (tags[i].load(std::memory_order_relaxed) == tag ? 1U : 0U) << i;
    }
    return matches;
  }

  /// As MatchPortably, with the vector instructions that every processor of this architecture has.
  HAYFORK_READS_TAGS uint32_t Match(uint8_t tag) const {
#if defined(__SSE2__)
    const __m128i all = _mm_load_si128(reinterpret_cast<const __m128i*>(this));
    const __m128i equal = _mm_cmpeq_epi8(all, _mm_set1_epi8(static_cast<char>(tag)));
    return static_cast<uint32_t>(_mm_movemask_epi8(equal)) & kAllSlots;
#elif defined(__aarch64__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 0, 0, 0, 0};
    const uint8x16_t all = vld1q_u8(reinterpret_cast<const uint8_t*>(this));
    const uint8x16_t bits = vandq_u8(vceqq_u8(all, vdupq_n_u8(tag)), weights);
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t{vaddv_u8(vget_high_u8(bits))} << 8);
#else
    return MatchPortably(tag);
#endif
  }

  bool Overflowed(uint8_t tag) const {
    return ((overflow.load(std::memory_order_relaxed) >> (tag % 32)) & 1) != 0;
  }

  Slot slot(int i) const { return Slot(slots[i].load(std::memory_order_acquire)); }

  // Only the writer may call the rest.

  void SetSlot(int i, Slot slot) { slots[i].store(slot.bits_, std::memory_order_release); }

  void Fill(int i, uint8_t tag, Slot slot) {
    SetSlot(i, slot);
    tags[i].store(tag, std::memory_order_relaxed);
  }

  void MarkOverflow(uint8_t tag) {
    overflow.store(overflow.load(std::memory_order_relaxed) | (1U << (tag % 32)),
                   std::memory_order_relaxed);
  }
};

static_assert(sizeof(Bucket) == 64);

}  // namespace hayfork
