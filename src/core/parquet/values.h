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

/// Quicker than memcpy for short values. It may read and write up to kCopyStep bytes too many.
inline void CopyInSteps(uint8_t* to, const uint8_t* from, int64_t size) {
  int64_t done = 0;
  do {
    std::memcpy(to + done, from + done, kCopyStep);
    done += kCopyStep;
  } while (done < size);
}

/// Values as Parquet stores them, with no gaps for nulls, in Arrow's buffers.
struct Values {
  /// `width` is as in FlatType. Growing past `max_bytes`, at most INT32_MAX, is a CapacityError.
  Values(int width, int64_t max_bytes) : width(width), max_bytes(max_bytes) {}

  /// Makes room for `count` more values. Those of byte arrays have `bytes` in all.
  arrow::Status Reserve(int64_t count, int64_t bytes);

  /// Appends `dictionary`'s values at `indices` less `first`, which must all be there.
  arrow::Status AppendAt(const Values& dictionary, uint32_t first,
                         std::span<const uint32_t> indices);

  /// Moves the values to the set bits of `validity`, which may be null, and converts them.
  arrow::Result<std::shared_ptr<arrow::ArrayData>> Finish(
      const FlatType& flat, const std::shared_ptr<arrow::DataType>& type, int64_t rows,
      std::shared_ptr<arrow::Buffer> validity);

  const int width;
  const int64_t max_bytes;
  arrow::BufferBuilder data;
  /// For byte arrays, after Reserve: 0, then where each value ends. `data` has kCopyStep to spare.
  arrow::TypedBufferBuilder<int32_t> offsets;
};

/// An error unless all of an array's text, at any depth, is UTF-8.
arrow::Status CheckText(const arrow::ArrayData& array);

}  // namespace hayfork::pq
