// Checksums and digests of stored bytes, with XXH3. No test hook weakens them, as one does the
// hashes of keys.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/base/bytes.h"

namespace hayfork {

uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

/// Returns the XXH3-128 of `bytes`, with the low half first and each half little-endian.
Digest DigestOf(std::string_view bytes);

/// Computes Checksum over bytes that arrive a few at a time.
class RunningChecksum {
 public:
  RunningChecksum();
  ~RunningChecksum();
  RunningChecksum(const RunningChecksum&) = delete;
  RunningChecksum& operator=(const RunningChecksum&) = delete;

  void Add(std::string_view bytes);
  uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hayfork
