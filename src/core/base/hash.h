// The hash functions behind every index. They do not depend on byte order or on the process, and
// hash_test.cc pins their values.

#pragma once

#include <cstdint>
#include <string_view>

namespace hayfork {

namespace internal {
/// Every hash is ANDed with this mask. It is all ones, except under ScopedConstantHash.
inline uint64_t hash_mask = ~uint64_t{0};
}  // namespace internal

inline constexpr uint64_t kHashMultiplier = 0xD6E8FEB86659FD93;

/// Hashes a word so that each of its bits affects every bit of the result. It uses only shifts and
/// 64-bit products, so that SIMD code can compute it too.
inline uint64_t HashWord(uint64_t word) {
  word = (word ^ (word >> 32)) * kHashMultiplier;
  word = (word ^ (word >> 32)) * kHashMultiplier;
  return (word ^ (word >> 32)) & internal::hash_mask;
}

/// Hashes bytes with XXH3.
uint64_t HashBytes(std::string_view bytes);

/// Hashes a key of several columns, given the hash of the columns so far and that of the next.
inline uint64_t CombineHashes(uint64_t so_far, uint64_t next) {
  return HashWord(so_far * 0x9E3779B97F4A7C15 + next);
}

/// Makes every hash 0 while it exists, so that tests can show that no answer rests on a hash.
/// Create and destroy it while no other thread runs, and let no index outlive it.
class ScopedConstantHash {
 public:
  ScopedConstantHash() { internal::hash_mask = 0; }
  ~ScopedConstantHash() { internal::hash_mask = ~uint64_t{0}; }
  ScopedConstantHash(const ScopedConstantHash&) = delete;
  ScopedConstantHash& operator=(const ScopedConstantHash&) = delete;
};

}  // namespace hayfork
