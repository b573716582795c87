// Streams of bits, which fill each byte from its lowest.
//
//   unary(n)     n zeros, then a one
//   rice(n, k)   unary(n >> k), then the low k bits of n
//   gamma(n)     for n from 1, with k = floor(log2 n): unary(k), then the low k bits of n

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/base/bytes.h"

namespace hayfork::packs {

/// The most bits in one field. A load of 8 bytes holds this many, wherever in a byte they start.
inline constexpr int kMaxFieldBits = 56;

constexpr uint64_t LowBits(uint64_t value, int count) {
  return value & ((uint64_t{1} << count) - 1);
}

/// Returns 0 for an argument of 0.
constexpr int FloorLog2(uint64_t value) { return 63 - std::countl_zero(value | 1); }

/// Returns the 64 bits that start at bit `position`. It reads 9 bytes.
inline uint64_t LoadBits(const char* bytes, uint64_t position) {
  bytes += position / 8;
  const uint64_t ninth = static_cast<uint8_t>(bytes[8]);
  return LoadLittle<uint64_t>(bytes) >> (position % 8) | ninth << 1 << (63 - position % 8);
}

class BitWriter {
 public:
  /// Appends `value`, which must fit in `count` bits. `count` is at most kMaxFieldBits.
  void Field(uint64_t value, int count) {
    if (size_ + sizeof(pending_) > bytes_.size()) bytes_.resize(2 * size_ + 64);
    const uint64_t word = pending_ | value << pending_bits_;
    const int bits = pending_bits_ + count;
    char* const out = bytes_.data() + size_;
    size_ += bits / 8;
    pending_ = word >> (bits & ~7);
    pending_bits_ = bits % 8;
    std::memcpy(out, &word, sizeof(word));
  }
  void Unary(uint64_t value) {
    for (; value >= kMaxFieldBits; value -= kMaxFieldBits) Field(0, kMaxFieldBits);
    Field(uint64_t{1} << value, static_cast<int>(value) + 1);
  }
  void Rice(uint64_t value, int k) { Split(value >> k, LowBits(value, k), k); }
  void Gamma(uint64_t value) {
    const int k = FloorLog2(value);
    Split(k, LowBits(value, k), k);
  }
  /// Appends `count` bits of `bytes`, which must be readable for 8 bytes past those bits.
  void Copy(const char* bytes, uint64_t position, uint64_t count) {
    for (const uint64_t end = position + count; position < end; position += kMaxFieldBits) {
      const auto step = static_cast<int>(std::min<uint64_t>(kMaxFieldBits, end - position));
      Field(LowBits(LoadLittle<uint64_t>(bytes + position / 8) >> (position % 8), step), step);
    }
  }

  /// Pads the last byte with zeros, returns the bytes and starts anew. They are valid until the
  /// next write.
  std::string_view Finish() {
    const size_t size = size_ + (pending_bits_ > 0 ? 1 : 0);
    Field(0, 0);
    size_ = pending_ = pending_bits_ = 0;
    return {bytes_.data(), size};
  }

 private:
  void Split(uint64_t high, uint64_t low, int k) {
    if (high + k < kMaxFieldBits) [[likely]] {
      Field((2 * low + 1) << high, static_cast<int>(high) + 1 + k);
    } else {
      Unary(high);
      Field(low, k);
    }
  }

  std::string bytes_;
  size_t size_ = 0;
  uint64_t pending_ = 0;
  int pending_bits_ = 0;
};

/// Reads what BitWriter wrote, and is safe on any bytes. Past their end it returns nonsense, and
/// ok() becomes false.
class BitReader {
 public:
  /// `bytes` must be readable 8 bytes past their end, as a block's are.
  explicit BitReader(std::string_view bytes) : bytes_(bytes.data()), size_(bytes.size()) {}

  uint64_t Field(int count) {
    const uint64_t value = LowBits(Peek(), count);
    position_ += count;
    return value;
  }
  uint64_t Unary() {
    uint64_t value = 0;
    for (; LowBits(Peek(), kMaxFieldBits) == 0; value += kMaxFieldBits) {
      position_ += kMaxFieldBits;
      if (!ok()) return 0;
    }
    const int zeros = std::countr_zero(Peek());
    position_ += zeros + 1;
    return value + zeros;
  }
  uint64_t Rice(int k) {
    const uint64_t word = Peek();
    const int zeros = std::countr_zero(word);
    if (zeros + k >= kMaxFieldBits) [[unlikely]] {
      const uint64_t high = Unary();
      return high << k | Field(k);
    }
    position_ += zeros + 1 + k;
    return uint64_t{static_cast<uint32_t>(zeros)} << k | LowBits(word >> (zeros + 1), k);
  }
  uint64_t Gamma() {
    const uint64_t word = Peek();
    int k = std::countr_zero(word);
    if (2 * k >= kMaxFieldBits) [[unlikely]] {
      k = static_cast<int>(std::min<uint64_t>(Unary(), kMaxFieldBits));
      return uint64_t{1} << k | Field(k);
    }
    position_ += 2 * k + 1;
    return uint64_t{1} << k | LowBits(word >> (k + 1), k);
  }

  bool ok() const { return position_ <= 8 * size_; }

 private:
  uint64_t Peek() const {
    return LoadLittle<uint64_t>(bytes_ + std::min(position_ / 8, size_)) >> (position_ % 8);
  }

  const char* bytes_;
  uint64_t size_;
  uint64_t position_ = 0;
};

}  // namespace hayfork::packs
