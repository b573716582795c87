#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/result.h>

#include "core/parquet/chunk_reader.h"

namespace hayfork::pq {

/// Gives access to a page's decompressed body, and fetches each block when it is first touched. The
/// bytes that it returns live as long as it does. A position outside the page is an error.
class PageBytes {
 public:
  PageBytes(ChunkReader& chunk, const PageMap& page)
      : chunk_(chunk), page_(page), blocks_(page.block_count()) {}

  const PageMap& page() const { return page_; }

  /// Returns at least one byte from `begin` on. It returns `wanted` bytes or more, unless the block
  /// ends first.
  arrow::Result<Bytes> From(int64_t begin, int64_t wanted);
  arrow::Status CopyTo(int64_t begin, int64_t size, uint8_t* out);
  /// Returns the bytes as one span, and copies them only if they cross blocks.
  arrow::Result<Bytes> Contiguous(int64_t begin, int64_t size);

  /// Returns a block, or null if it has not been touched.
  const Block* block(int index) const { return blocks_[index].get(); }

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
