// Writes and reads the numbers and strings of stored formats. A fixed number is little-endian, and
// a varint is unsigned LEB128.

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hayfork {

static_assert(std::endian::native == std::endian::little);

/// A hash of 128 bits.
using Digest = std::array<uint8_t, 16>;

/// Reads a fixed number from memory that need not be aligned.
template <typename T>
T LoadLittle(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

template <typename T>
void PutFixed(T value, std::string* out) {
  out->append(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline void PutVarint(uint64_t value, std::string* out) {
  for (; value >= 0x80; value >>= 7) out->push_back(static_cast<char>(value | 0x80));
  out->push_back(static_cast<char>(value));
}

/// Builds the bytes that ByteReader's methods of the same names read.
class ByteWriter {
 public:
  void Number(uint64_t value) { PutVarint(value, &bytes_); }
  template <typename T>
  void Fixed(T value) {
    PutFixed(value, &bytes_);
  }
  void Raw(std::string_view bytes) { bytes_.append(bytes); }
  void Raw(const Digest& digest) { bytes_.append(digest.begin(), digest.end()); }
  void String(std::string_view bytes) {
    Number(bytes.size());
    Raw(bytes);
  }

  std::string_view view() const { return bytes_; }
  std::string Take() { return std::exchange(bytes_, {}); }
  void Clear() { bytes_.clear(); }

 private:
  std::string bytes_;
};

/// Reads untrusted bytes. After a failure every read returns zero or nothing, so a parser needs to
/// check ok() only once, at its end.
class ByteReader {
 public:
  /// A limit far above any size or count, yet low enough that sums of a few cannot overflow.
  static constexpr int64_t kMaxNumber = int64_t{1} << 48;

  ByteReader() = default;
  explicit ByteReader(std::span<const uint8_t> bytes)
      : at_(bytes.data()), end_(at_ + bytes.size()) {}
  explicit ByteReader(std::string_view bytes)
      : at_(reinterpret_cast<const uint8_t*>(bytes.data())), end_(at_ + bytes.size()) {}

  uint8_t Byte() { return at_ < end_ ? *at_++ : Fail(); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && at_ < end_; shift += 7) {
      value |= static_cast<uint64_t>(*at_ & 0x7F) << shift;
      if (*at_++ < 0x80) return value;
    }
    return Fail();
  }
  /// Reads a varint, and fails if it is above `max`.
  int64_t Number(int64_t max = kMaxNumber) {
    const uint64_t value = Varint();
    return std::cmp_less_equal(value, max) ? static_cast<int64_t>(value) : Fail();
  }
  /// Reads the length of a list. Each item takes at least a byte, so a length beyond the remaining
  /// bytes fails. That bounds what the caller allocates.
  size_t Count() { return Number(end_ - at_); }

  template <typename T>
  T Fixed() {
    const std::span<const uint8_t> bytes = Take(sizeof(T));
    return bytes.empty() ? T{} : LoadLittle<T>(bytes.data());
  }
  std::span<const uint8_t> Take(uint64_t size) {
    if (size > rest().size()) size = Fail();
    at_ += size;
    return {at_ - size, at_};
  }
  /// Does what Take does, but returns the bytes as characters.
  std::string_view Raw(size_t size) {
    const std::span<const uint8_t> bytes = Take(size);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  Digest RawDigest() { return Fixed<Digest>(); }
  /// Reads a varint, and then that many bytes.
  std::string_view String() { return Raw(Varint()); }
  /// Reads all the remaining bytes.
  std::string_view Rest() { return Raw(rest().size()); }

  /// Marks the input as malformed. Returns the zero that a failed read gives.
  uint8_t Fail() {
    ok_ = false;
    at_ = end_;
    return 0;
  }
  bool ok() const { return ok_; }
  /// Whether all the bytes have been read without a failure.
  bool done() const { return ok_ && at_ == end_; }
  /// The bytes that have not been read yet.
  std::span<const uint8_t> rest() const { return {at_, end_}; }

 private:
  const uint8_t* at_ = nullptr;
  const uint8_t* end_ = nullptr;
  bool ok_ = true;
};

}  // namespace hayfork
