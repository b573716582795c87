// Defines keys: the one encoding of values with which indexes are built and probed.
//
// Within a column, values that SQL calls equal have the same key, and keys sort bytewise as their
// values do. NULL has no key.
//
//   word    8 bytes, big-endian   integers, decimals of up to 18 digits, booleans, dates and times,
//                                 with the sign bit flipped (not in UBIGINT, which has none);
//                                 floats as doubles, with one zero, and one NaN above infinity
//   wide   16 bytes, big-endian   longer decimals, HUGEINT, and intervals as nanoseconds at 30
//                                 days a month; the sign bit likewise
//   bytes  the value itself       text, blobs, UUIDs

#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>
#include <arrow/util/endian.h>

#include "core/base/hash.h"

namespace hayfork {

using Key = std::string;
__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// Describes how a column's values are encoded as keys.
struct KeyType {
  enum Family : uint8_t {
    kBool,
    kNumber,  ///< integers and decimals: a count of 10^-scale
    kFloat,
    kDate,  ///< a count of days, or of milliseconds at scale 3
    kTime,  ///< this and the next three: a count of 10^-scale seconds
    kTimestamp,
    kZonedTimestamp,
    kInterval,
    kText,
    kBlob,
    kUuid,
    kUnordered,  ///< equal values have equal keys, but the keys' order means nothing
  };
  enum Form : uint8_t { kWord, kUnsignedWord, kWide, kUnsignedWide, kBytes };

  Family family = kBlob;
  Form form = kBytes;
  int8_t scale = 0;
  /// How many decimal digits a number's type holds. For a float, it is how many it holds exactly.
  int8_t precision = 0;

  bool is_word() const { return form == kWord || form == kUnsignedWord; }
  bool counts_time() const { return family >= kDate && family <= kInterval; }
  /// Whether the same value has the same key under both types.
  bool SameKeys(const KeyType& other) const {
    return family == other.family && form == other.form && scale == other.scale;
  }
};

/// Returns nothing for a type that has no keys, such as a list. It is defined in column_view.cc,
/// with the rest of the dispatch over Arrow's types.
std::optional<KeyType> KeyTypeOf(const arrow::DataType& type);

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;

constexpr uint64_t SignedWord(int64_t value) { return static_cast<uint64_t>(value) ^ kSignBit; }

inline uint64_t FloatWord(double value) {
  if (std::isnan(value)) return ~uint64_t{0};
  const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

inline void StoreWord(uint64_t word, char* out) {
  word = arrow::bit_util::ToBigEndian(word);
  std::memcpy(out, &word, sizeof(word));
}

inline uint64_t LoadWord(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return arrow::bit_util::FromBigEndian(word);
}

inline Key WordKey(uint64_t word) {
  Key key(sizeof(word), '\0');
  StoreWord(word, key.data());
  return key;
}

inline Key WideKey(uint64_t high, uint64_t low) {
  Key key(2 * sizeof(uint64_t), '\0');
  StoreWord(high, key.data());
  StoreWord(low, key.data() + sizeof(high));
  return key;
}

/// Returns the number of nanoseconds by which an interval is compared.
constexpr Int128 IntervalNanos(int64_t months, int64_t days, int64_t nanos) {
  return Int128{months * 30 + days} * 86'400'000'000'000 + nanos;
}

/// Returns the key of a count of units, or nothing if `type` cannot hold it. The type must not be
/// one of floats or bytes.
std::optional<Key> CountKey(Int128 count, const KeyType& type);

/// Hashes a key. For a word this equals HashWord, so a column of words can be hashed without making
/// its keys.
inline uint64_t HashKey(std::string_view key) {
  return key.size() == sizeof(uint64_t) ? HashWord(LoadWord(key.data())) : HashBytes(key);
}

/// Returns the least key above all keys that start with `prefix`, or nothing if there is none.
std::optional<Key> KeyAfterPrefix(std::string_view prefix);

namespace internal {
inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();
}  // namespace internal

/// Returns 10^exponent, for exponents from 0 to 38.
constexpr Int128 PowerOfTen(int exponent) { return internal::kPowersOfTen[exponent]; }

}  // namespace hayfork
