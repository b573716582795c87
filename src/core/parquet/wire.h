// Integers as Parquet and the page map store them.

#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include <arrow/result.h>

/// What only src/core/parquet uses.
namespace hayfork::pq {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const uint8_t>;

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename T>
T Load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
void PutFixed(T value, std::string* out) {
  out->append(reinterpret_cast<const char*>(&value), sizeof(T));
}

inline void PutVarint(uint64_t value, std::string* out) {
  for (; value >= 0x80; value >>= 7) out->push_back(static_cast<char>(value | 0x80));
  out->push_back(static_cast<char>(value));
}

/// Reads untrusted bytes. After a failure every read gives zero, so one check at the end suffices.
class WireReader {
 public:
  WireReader() = default;
  explicit WireReader(Bytes bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool ok() const { return ok_; }
  Bytes rest() const { return {at_, end_}; }

  uint8_t Fail() {
    ok_ = false;
    at_ = end_;
    return 0;
  }

  uint8_t Byte() { return at_ < end_ ? *at_++ : Fail(); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && at_ < end_; shift += 7) {
      value |= static_cast<uint64_t>(*at_ & 0x7F) << shift;
      if (*at_++ < 0x80) return value;
    }
    return Fail();
  }

  int64_t VarintUpTo(int64_t most) {
    const uint64_t value = Varint();
    return most >= 0 && value <= static_cast<uint64_t>(most) ? static_cast<int64_t>(value) : Fail();
  }

  Bytes Take(uint64_t size) {
    if (size > rest().size()) size = Fail();
    at_ += size;
    return {at_ - size, at_};
  }

  uint32_t Fixed32() {
    const Bytes bytes = Take(4);
    return ok_ ? Load<uint32_t>(bytes.data()) : 0;
  }

 private:
  const uint8_t* at_ = nullptr;
  const uint8_t* end_ = nullptr;
  bool ok_ = true;
};

/// The low half of XXH3.
uint32_t Checksum(Bytes bytes);

/// Puts a version and a checksum before `payload`.
std::string Seal(uint8_t version, std::string_view payload);
inline constexpr int kSealBytes = 5;

/// The payload. `what` names it in errors.
arrow::Result<Bytes> Unseal(uint8_t version, std::string_view sealed, std::string_view what);

}  // namespace hayfork::pq
