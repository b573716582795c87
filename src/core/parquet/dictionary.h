#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <arrow/array/data.h>

#include "core/parquet/plain_reader.h"

namespace hayfork::pq {

/// A flat column's dictionary, of which only the entries that are asked for get decoded.
class Dictionary {
 public:
  Dictionary(ChunkReader& chunk, const PageMap& page, const FlatType& flat)
      : page_(page), flat_(flat), bytes_(chunk, page), reader_(bytes_, 0) {}

  int64_t size() const { return page_.values; }

  /// Appends the entries at `indices`, which must not be empty.
  arrow::Status Lookup(std::span<const uint32_t> indices, Values* out);

  /// All entries as utf8, once `indices` are found to lie among them. Null if some are not UTF-8.
  arrow::Result<std::shared_ptr<arrow::ArrayData>> AsText(std::span<const uint32_t> indices);

 private:
  /// The least and the greatest.
  arrow::Result<std::pair<uint32_t, uint32_t>> CheckIndices(
      std::span<const uint32_t> indices) const;

  const PageMap& page_;
  const FlatType flat_;
  PageBytes bytes_;
  PlainReader reader_;
  /// The entries from `first_` to `end_`.
  std::optional<Values> entries_;
  uint32_t first_ = 0;
  uint32_t end_ = 0;
  std::optional<std::shared_ptr<arrow::ArrayData>> text_;
};

}  // namespace hayfork::pq
