#include "core/parquet/stored_bytes.h"

#include <algorithm>

#include "core/parquet/chunk_map.h"
#include "core/parquet/schema_tree.h"

namespace hayfork {
namespace {

/// Returns the bytes of a page for `rows` values in `ranges` ranges, each of which needs a block.
int64_t BytesOfPage(const pq::PageMap& page, int64_t ranges, int64_t rows) {
  const int64_t blocks = page.block_count();
  const int64_t needed = ranges + rows * blocks / std::max(page.rows, 1);
  return page.stored_size * std::min(needed, blocks) / blocks;
}

int64_t BytesOfChunk(const pq::ChunkMap& chunk, const RowSet& rows) {
  if (!chunk.has_pages) return chunk.stored_size;
  int64_t bytes = 0;
  int64_t dictionary_rows = 0;
  for (const pq::PageMap& page : chunk.pages) {
    int64_t ranges = 0;
    int64_t count = 0;
    auto range = std::ranges::upper_bound(rows.ranges(), page.first_row, {}, &RowRange::end);
    for (; range != rows.ranges().end() && range->begin < page.end_row(); ++range, ++ranges) {
      count += std::min(range->end, page.end_row()) - std::max(range->begin, page.first_row);
    }
    bytes += BytesOfPage(page, ranges, count);
    if (page.needs_dictionary()) dictionary_rows += count;
  }
  return chunk.dictionary ? bytes + BytesOfPage(*chunk.dictionary, dictionary_rows, 0) : bytes;
}

}  // namespace

int64_t StoredBytes(const FileSchema& schema, const RowGroupMap& row_group, int column,
                    const RowSet& rows) {
  int64_t bytes = 0;
  for (const int leaf : schema.tree().column(column).leaves) {
    if (leaf >= row_group.leaf_count()) return 0;
    const arrow::Result<const pq::ChunkMap*> chunk = row_group.Chunk(leaf);
    if (chunk.ok()) bytes += BytesOfChunk(**chunk, rows);
  }
  return bytes;
}

}  // namespace hayfork
