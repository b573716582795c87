#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <arrow/array/data.h>

#include "core/parquet/plain_reader.h"

namespace hayfork::pq {

/// The dictionary of a flat column. It decodes only the entries that are asked for.
class Dictionary {
 public:
  Dictionary(ChunkReader& chunk, const PageMap& page, const FlatType& flat)
      : page_(page), flat_(flat), bytes_(chunk, page), reader_(bytes_, 0) {}

  int64_t size() const { return page_.values; }

  /// Appends the entries at `indices`, which must not be empty.
  arrow::Status Lookup(std::span<const uint32_t> indices, Values* out);

  /// Checks that `indices` are in range, and returns all entries as a utf8 array. Returns null if
  /// some entry is not UTF-8.
  arrow::Result<std::shared_ptr<arrow::ArrayData>> AsText(std::span<const uint32_t> indices);

 private:
  /// Checks that `indices` are in range, and returns the least and the greatest.
  arrow::Result<std::pair<uint32_t, uint32_t>> CheckIndices(
      std::span<const uint32_t> indices) const;
  /// Appends entries of type `T` straight from the blocks that hold `least` to `greatest`.
  template <typename T>
  arrow::Status GatherFromBlocks(std::span<const uint32_t> indices, uint32_t least,
                                 uint32_t greatest, Values* out);

  const PageMap& page_;
  const FlatType flat_;
  PageBytes bytes_;
  PlainReader reader_;
  /// The decoded entries, from `first_` up to `end_`.
  std::optional<Values> entries_;
  uint32_t first_ = 0;
  uint32_t end_ = 0;
  std::optional<std::shared_ptr<arrow::ArrayData>> text_;
};

}  // namespace hayfork::pq
