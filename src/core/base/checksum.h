// XXH3, for telling bytes apart. Unlike the hashes of keys, no test hook weakens these.

#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/base/bytes.h"

namespace hayfork {

uint64_t Checksum(std::string_view bytes, uint64_t seed = 0);

/// The low half first, each little-endian.
Digest DigestOf(std::string_view bytes);

/// Checksum of bytes that come in pieces.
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
