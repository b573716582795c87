#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>
#include <arrow/result.h>

#include "core/parquet/schema_tree.h"

namespace hayfork::pq {

/// The step of CopyInSteps.
inline constexpr int64_t kCopyStep = 32;

/// Copies short values faster than memcpy does. It may read and write up to kCopyStep extra bytes.
inline void CopyInSteps(uint8_t* to, const uint8_t* from, int64_t size) {
  int64_t done = 0;
  do {
    std::memcpy(to + done, from + done, kCopyStep);
    done += kCopyStep;
  } while (done < size);
}

/// Collects values in Arrow's buffers as Parquet stores them, with no gaps for nulls.
struct Values {
  /// `width` is as in FlatType. Growing past `max_bytes`, which is at most INT32_MAX, fails with
  /// CapacityError.
  Values(int width, int64_t max_bytes) : width(width), max_bytes(max_bytes) {}

  /// Makes room for `count` more values. If they are byte arrays, `bytes` is their total size.
  arrow::Status Reserve(int64_t count, int64_t bytes);

  /// Appends the entries at `indices`. `dictionary` starts at entry `first`, and must hold them
  /// all.
  arrow::Status AppendAt(const Values& dictionary, uint32_t first,
                         std::span<const uint32_t> indices);
  /// As AppendAt, for entries of fixed width that lie at `entries` in any alignment.
  arrow::Status AppendFixedAt(const uint8_t* entries, uint32_t first,
                              std::span<const uint32_t> indices);

  /// Moves the values to the set bits of `validity`, which may be null, and converts them.
  arrow::Result<std::shared_ptr<arrow::ArrayData>> Finish(
      const FlatType& flat, const std::shared_ptr<arrow::DataType>& type, int64_t rows,
      std::shared_ptr<arrow::Buffer> validity);

  const int width;
  const int64_t max_bytes;
  arrow::BufferBuilder data;
  /// For byte arrays, this holds 0 and then the end of each value, once Reserve has been called.
  /// `data` then has kCopyStep bytes to spare.
  arrow::TypedBufferBuilder<int32_t> offsets;
};

/// Returns an error unless all of an array's text, at any depth, is UTF-8.
arrow::Status CheckText(const arrow::ArrayData& array);

}  // namespace hayfork::pq
