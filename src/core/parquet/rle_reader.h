#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/parquet/wire.h"

namespace hayfork::pq {

/// Reads Parquet's mix of repeated and bit-packed runs, which holds levels and dictionary indices.
/// Skipping costs a step for each run, not for each value.
class RleReader {
 public:
  RleReader() = default;
  /// `width` is in bits, from 0 to 32.
  RleReader(Bytes bytes, int width)
      : in_(bytes), end_(bytes.data() + bytes.size()), width_(width) {}

  /// Skip and Read return false if the values end too soon.
  bool Skip(int64_t count);
  bool Read(int64_t count, uint32_t* out);

  /// Reads `count` values of width 1, and returns how many are 1, or -1 if they are damaged. For
  /// each 0 it clears the matching bit of `bitmap`, counting from `at`. `bitmap` may be null.
  int64_t ReadBits(int64_t count, uint8_t* bitmap, int64_t at);

 private:
  /// Returns how many of `count` values the current run has, or 0 at the end. It moves to the next
  /// run if needed.
  int64_t Available(int64_t count);

  ByteReader in_;
  const uint8_t* end_ = nullptr;
  int width_ = 0;
  /// The current run's packed values. If this is null, the run repeats `repeated_`.
  const uint8_t* packed_ = nullptr;
  uint32_t repeated_ = 0;
  int64_t run_size_ = 0;
  int64_t run_done_ = 0;
};

/// Returns the least and the greatest of `values`, which must not be empty.
std::pair<uint32_t, uint32_t> MinMax(std::span<const uint32_t> values);

}  // namespace hayfork::pq
