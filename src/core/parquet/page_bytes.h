#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/result.h>

#include "core/parquet/chunk_reader.h"

namespace hayfork::pq {

/// A page's decompressed body, fetched a block at a time as it is touched. What its functions
/// return lives as long as it does. Positions outside the page are an error.
class PageBytes {
 public:
  PageBytes(ChunkReader& chunk, const PageMap& page)
      : chunk_(chunk), page_(page), blocks_(page.block_count()) {}

  const PageMap& page() const { return page_; }

  /// At least one byte from `begin`: `wanted` of them unless the block ends first, and maybe more.
  arrow::Result<Bytes> From(int64_t begin, int64_t wanted);
  arrow::Status CopyTo(int64_t begin, int64_t size, uint8_t* out);
  /// Copies only if the bytes span blocks.
  arrow::Result<Bytes> Contiguous(int64_t begin, int64_t size);

  arrow::Status CheckRange(int64_t begin, int64_t size) const {
    if (begin >= 0 && size >= 0 && size <= page_.size - begin) return arrow::Status::OK();
    return Invalid("a page is damaged: its values run past its end");
  }

 private:
  ChunkReader& chunk_;
  const PageMap& page_;
  std::vector<std::shared_ptr<const Block>> blocks_;
  std::vector<std::unique_ptr<arrow::Buffer>> copies_;
};

}  // namespace hayfork::pq
