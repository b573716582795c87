#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <arrow/result.h>

namespace hayfork {

/// Holds the rows of keys that repeat, so that a key takes one slot however many rows have it.
///
///   a list, in 32-bit words:  | size | capacity | rows, ascending ... |
///
/// A list is addressed by its place, which counts pairs of words. The lists of the first build are
/// packed into one block, and later ones go into blocks of doubling size. No block moves, and a
/// list that outgrows its capacity leaves its old copy behind, so readers need no lock beside the
/// one writer.
class RowLists {
 public:
  /// Returns how many places a list with room for `capacity` rows takes.
  static constexpr int64_t PlacesFor(int64_t capacity) { return 1 + (capacity + 1) / 2; }

  /// Allocates a first block of `places` places, which Start then fills.
  static arrow::Result<std::unique_ptr<RowLists>> Make(int64_t places);

  std::span<const uint32_t> Rows(uint32_t place) const {
    uint32_t* list = At(place);
    return {list + kHeader, std::atomic_ref(list[0]).load(std::memory_order_acquire)};
  }

  /// Begins a list of `size` rows in the first block, and returns the rows for the caller to fill.
  std::span<uint32_t> Start(uint32_t place, uint32_t size);

  /// Adds a list of `rows` followed by `last`, with room to double, and returns its place. Returns
  /// nothing once places have run out.
  arrow::Result<std::optional<uint32_t>> Add(std::span<const uint32_t> rows, uint32_t last);

  /// Appends a row to a list, or returns false if the list is full.
  bool TryAppend(uint32_t place, uint32_t row);

  int64_t size_bytes() const { return size_bytes_.load(std::memory_order_relaxed); }

 private:
  static constexpr int kHeader = 2;
  /// The `k`th block after the first has 2^(k + kFirstBits) places.
  static constexpr int kFirstBits = 7;

  uint32_t* At(uint32_t place) const {
    if (place < built_places_) return Words(built_) + 2 * size_t{place};
    const uint64_t shifted = uint64_t{place} - built_places_ + (1 << kFirstBits);
    const uint64_t start = std::bit_floor(shifted);
    return Words(later_[std::countr_zero(start) - kFirstBits]) + 2 * (shifted - start);
  }
  static uint32_t* Words(const std::shared_ptr<std::byte>& block) {
    return reinterpret_cast<uint32_t*>(block.get());
  }

  std::shared_ptr<std::byte> built_;
  uint32_t built_places_ = 0;
  std::array<std::shared_ptr<std::byte>, 32 - kFirstBits> later_;
  uint64_t next_shifted_ = 1 << kFirstBits;
  std::atomic<int64_t> size_bytes_ = 0;
};

}  // namespace hayfork
