#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/io/interfaces.h>
#include <parquet/schema.h>

#include "core/index/row_set.h"
#include "core/parquet/block.h"
#include "core/parquet/chunk_map.h"
#include "core/storage/read_context.h"

namespace hayfork::pq {

struct FetchPolicy {
  bool use_cache = false;
  /// The read has so few rows that the blocks which it caches may never be needed again.
  bool is_lookup = false;
  /// The smallest request to make, as long as the chunk has that many bytes left.
  int64_t read_ahead = 0;
  /// Whether the file is remote. From a local file, large pages are read exactly, which saves a
  /// copy.
  bool remote = false;
};

/// Fetches the pages and blocks of one column chunk, for one read that moves forward through it. It
/// finds pages in the map if the map has them, and otherwise reads their headers as it goes.
class ChunkReader {
 public:
  ChunkReader(InputFile& file, const ChunkMap& chunk, const parquet::ColumnDescriptor& leaf,
              const FetchPolicy& policy, const ReadContext& context)
      : file_(file), chunk_(chunk), leaf_(leaf), policy_(policy), context_(context) {}

  const ChunkMap& chunk() const { return chunk_; }
  const parquet::ColumnDescriptor& leaf() const { return leaf_; }

  /// Returns the data page at `index`, or null past the last. The page lives as long as this
  /// reader.
  arrow::Result<const PageMap*> Page(int64_t index);
  /// Returns the index of the page in which `row` starts.
  arrow::Result<int64_t> FindPage(int64_t row);
  /// Returns the dictionary page, or null if none comes before the pages reached so far.
  const PageMap* dictionary() const;

  /// Returns a checked block. If it has to be read, the blocks up to `last` may come in the same
  /// request.
  arrow::Result<std::shared_ptr<const Block>> GetBlock(const PageMap& page, int index, int last);
  /// Returns a page's body as it is stored, and checks its CRC if it has one.
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadStored(const PageMap& page);

  /// Adds to `ranges` whatever decoding `rows` may need and the cache does not hold. Once `Supply`
  /// has a buffer for each of them, decoding makes no request. `by_blocks` says that the decoder
  /// takes only the blocks that it needs of a page.
  void Plan(std::span<const RowRange> rows, bool by_blocks,
            std::vector<arrow::io::ReadRange>* ranges);
  arrow::Status Supply(std::span<const std::shared_ptr<arrow::Buffer>> buffers);

 private:
  struct PlannedBlock {
    const PageMap* page = nullptr;
    int index = 0;
  };

  std::span<const PageMap> MappedPagesOf(RowRange rows) const;
  void PlanBlocks(const PageMap& page, int first, int last, int64_t* planned_end);

  /// Reads the next page's header. Returns false at the chunk's end.
  arrow::Result<bool> WalkToNextPage();
  arrow::Status CountRows(PageMap* page);

  /// Returns the bytes of `range`, and any after them that are already fetched. If it makes a
  /// request, that extends to `likely_end`.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(arrow::io::ReadRange range,
                                                     int64_t likely_end);
  arrow::Result<std::shared_ptr<const Block>> FindOrReadBlock(const PageMap& page, int index,
                                                              int last);
  std::string CacheKey(const PageMap& page, int index) const;
  arrow::Result<std::shared_ptr<const Block>> Admit(const PageMap& page, int index,
                                                    std::shared_ptr<arrow::Buffer> stored);

  InputFile& file_;
  const ChunkMap& chunk_;
  const parquet::ColumnDescriptor& leaf_;
  const FetchPolicy policy_;
  const ReadContext& context_;

  std::shared_ptr<arrow::Buffer> window_;
  int64_t window_offset_ = 0;

  std::vector<PlannedBlock> planned_;
  /// Blocks that were fetched or decompressed before the decoder asked, by their place in the file.
  std::map<int64_t, std::shared_ptr<const Block>> held_;

  // These are used only when the map has no pages.
  std::deque<PageMap> walked_;
  std::optional<PageMap> walked_dictionary_;
  int64_t walked_bytes_ = 0;
  int64_t walked_values_ = 0;
};

}  // namespace hayfork::pq
