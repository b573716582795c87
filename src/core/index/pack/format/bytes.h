// The numbers and strings of stored formats: little-endian, or LEB128 where small values are usual.

#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/util/endian.h>

namespace hayfork::packs {

using Digest = std::array<uint8_t, 16>;

template <typename T>
T LoadLittle(const char* bytes) {
  T value = 0;
  std::memcpy(&value, bytes, sizeof(value));
  return arrow::bit_util::FromLittleEndian(value);
}

class ByteWriter {
 public:
  void Number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }
  template <typename T>
  void Fixed(T value) {
    value = arrow::bit_util::ToLittleEndian(value);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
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

/// Trusts nothing. After a fault every read gives 0 or nothing, so a parser checks once, at its
/// end.
class ByteReader {
 public:
  /// Far above any size or count, and low enough that sums of a few cannot overflow.
  static constexpr int64_t kMaxNumber = int64_t{1} << 48;

  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  int64_t Number(int64_t max = kMaxNumber) {
    uint64_t value = 0;
    for (int shift = 0; shift < 63 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      if (std::cmp_less_equal(value, max)) return static_cast<int64_t>(value);
      break;
    }
    Fail();
    return 0;
  }
  /// How many things follow. Each takes a byte or more, which bounds what is allocated for them.
  size_t Count() { return Number(std::ssize(rest_)); }

  template <typename T>
  T Fixed() {
    const std::string_view bytes = Raw(sizeof(T));
    return bytes.empty() ? 0 : LoadLittle<T>(bytes.data());
  }
  std::string_view Raw(size_t size) {
    if (size > rest_.size()) Fail();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }
  Digest RawDigest() {
    Digest digest = {};
    Raw(digest.size()).copy(reinterpret_cast<char*>(digest.data()), digest.size());
    return digest;
  }
  std::string_view String() { return Raw(Count()); }
  std::string_view Rest() { return Raw(rest_.size()); }

  void Fail() {
    ok_ = false;
    rest_ = {};
  }
  bool ok() const { return ok_; }
  /// Without a fault, and with nothing left over.
  bool done() const { return ok_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace hayfork::packs
