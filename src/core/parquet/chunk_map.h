// The map of one column chunk says where its pages lie. docs/page-map.md gives the stored form.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <parquet/types.h>

#include "core/parquet/wire.h"

namespace hayfork::pq {

inline constexpr int32_t kBlockBytes = 64 << 10;

/// Parquet's numbers for its codecs.
enum class Codec : uint8_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kLz4Hadoop, kZstd, kLz4Raw };

/// A block is a stretch of a page that can be read, checked and decompressed by itself.
struct BlockMap {
  /// The block's range within the page's stored bytes.
  int32_t stored_begin = 0;
  int32_t stored_size = 0;
  /// The block's range within the page's decompressed bytes.
  int32_t begin = 0;
  int32_t size = 0;
  uint32_t checksum = 0;
  /// In a page of byte arrays, the first value that starts in this block or after it, and its
  /// position.
  int32_t first_value = 0;
  int32_t first_value_begin = 0;
};

/// A page's header, and what mapping has learned of its body.
struct PageMap {
  enum Kind : uint8_t { kDataV1, kDataV2, kDictionary };

  Kind kind = kDataV1;
  uint8_t encoding = 0;
  /// Only a kDataV1 page has these two encodings.
  uint8_t repetition_encoding = 0;
  uint8_t definition_encoding = 0;
  bool compressed = false;
  /// The page's first values belong to a row that started in an earlier page.
  bool continues_row = false;
  /// The position of the page's body in the file.
  int64_t offset = 0;
  int32_t stored_size = 0;
  int32_t size = 0;
  /// The number of values, including nulls.
  int32_t values = 0;
  /// The sizes of a kDataV2 page's levels, which lead the body and are not compressed.
  int32_t repetition_bytes = 0;
  int32_t definition_bytes = 0;
  /// The rows that start in this page.
  int64_t first_row = 0;
  int32_t rows = 0;

  /// The checksum of a mapped page that has no blocks.
  uint32_t checksum = 0;
  /// The writer's own checksum. Maps do not keep it.
  std::optional<uint32_t> crc;

  /// Only PLAIN pages and dictionaries of flat columns are cut into blocks. The two fields that
  /// follow are known only where there are blocks.
  std::vector<BlockMap> blocks;
  int32_t nulls = 0;
  int32_t values_begin = 0;

  int32_t level_bytes() const { return repetition_bytes + definition_bytes; }
  int64_t end_row() const { return first_row + rows; }
  bool needs_dictionary() const {
    return kind != kDictionary && (encoding == parquet::Encoding::RLE_DICTIONARY ||
                                   encoding == parquet::Encoding::PLAIN_DICTIONARY);
  }

  /// Whether a flat column's data page is PLAIN or dictionary-encoded, with levels that RleReader
  /// reads.
  bool IsSimple(bool nullable) const {
    const bool simple_levels =
        !nullable || kind == kDataV2 || definition_encoding == parquet::Encoding::RLE;
    return simple_levels && (encoding == parquet::Encoding::PLAIN || needs_dictionary());
  }

  /// A page that is not cut counts as one block.
  int block_count() const { return blocks.empty() ? 1 : static_cast<int>(blocks.size()); }
  BlockMap block(int index) const {
    return blocks.empty() ? BlockMap{0, stored_size, 0, size, checksum} : blocks[index];
  }
  /// Returns the block that holds the decompressed byte at `position`, or the last block if the
  /// position is past the end.
  int BlockAt(int64_t position) const;
  /// In a page of byte arrays, returns the last block whose first value is not past `value`.
  int BlockOfValue(int64_t value) const;
};

struct ChunkMap {
  int64_t offset = 0;
  int64_t stored_size = 0;
  int64_t size = 0;
  /// The number of values, including nulls.
  int64_t values = 0;
  Codec codec = Codec::kNone;
  /// The writer compressed v2 pages even where their headers deny it.
  bool always_compressed = false;

  bool has_pages = false;
  std::optional<PageMap> dictionary;
  /// The data pages that have values.
  std::vector<PageMap> pages;
};

void PutChunk(const ChunkMap& chunk, std::string* out);

/// Parses what PutChunk wrote. It checks that every block lies within its page, and every page
/// within the chunk.
arrow::Result<ChunkMap> ParseChunk(Bytes bytes, bool has_pages);

}  // namespace hayfork::pq
