// A Snappy decoder for single blocks. Snappy's compressors work on 64 KiB of input at a time, so
// each such block can usually be decoded by itself. Unlike the library, this decoder can start at a
// block, tell where one ends, and stop early.

#pragma once

#include <cstdint>

#include "core/parquet/wire.h"

namespace hayfork::pq {

/// How many bytes past a block's end its decoder may write.
inline constexpr int kSnappySlack = 64;

/// How far a block has been decoded, in bytes.
struct SnappyProgress {
  int32_t in = 0;
  int32_t out = 0;
};

/// Continues decoding `in`, which starts at the block's first element, until at least `target` of
/// the block's `size` bytes are in `out`. It writes nothing before `progress->out`. Returns false
/// if the input is damaged, or if an element reaches outside the block.
bool DecodeSnappyBlock(Bytes in, uint8_t* out, int32_t size, int32_t target,
                       SnappyProgress* progress);

/// Whether `in` is one literal of `size` bytes, which are then its last bytes. That is how a
/// compressor stores what it cannot shrink, such as most bit-packed dictionary indices.
bool IsOneSnappyLiteral(Bytes in, int32_t size);

/// Decodes a whole stream, which starts with its size. Returns false unless it has exactly `size`
/// bytes. `out` needs kSnappySlack more.
bool DecodeSnappy(Bytes in, uint8_t* out, int32_t size);

}  // namespace hayfork::pq
