#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <parquet/column_reader.h>

#include "core/parquet/page_bytes.h"

namespace hayfork::pq {

/// Hands a chunk's pages to Arrow's readers. The dictionary comes just before the first page that
/// needs it.
class PageFeed : public parquet::PageReader {
 public:
  explicit PageFeed(ChunkReader& chunk) : chunk_(chunk) {}

  /// Makes the page at `index` the next one. Until then, pages come in order from the first.
  void MoveTo(int64_t index) { next_ = index; }

  std::shared_ptr<parquet::Page> NextPage() override;
  void set_max_page_header_size(uint32_t) override {}

 private:
  std::shared_ptr<arrow::Buffer> Body(const PageMap& page);

  ChunkReader& chunk_;
  int64_t next_ = 0;
  bool gave_dictionary_ = false;
  std::optional<PageBytes> bytes_;
};

/// The levels and values of some rows of a leaf column.
struct LeafRows {
  /// Each list of levels is empty if the column has no such levels.
  std::vector<int16_t> repetition;
  std::vector<int16_t> definition;
  /// The number of values, including nulls.
  int64_t count = 0;
  /// The values in PLAIN encoding, except that a Boolean takes a byte.
  std::string values;
};

/// Picks rows out of a leaf column of any type, encoding and nesting, and decodes only the pages
/// that hold them. It uses Arrow's decoders, which may throw.
class LeafCursor {
 public:
  explicit LeafCursor(ChunkReader& chunk);

  /// Appends `rows`, which must follow those of the last call. It fails with CapacityError if `out`
  /// grows past `max_bytes`.
  arrow::Status Read(RowRange rows, int64_t max_bytes, LeafRows* out);

 private:
  arrow::Status OpenPage(int64_t index);
  /// Decodes more levels, unless it is known that they cannot belong to a row before `end`.
  arrow::Result<bool> Refill(int64_t end);
  /// Consumes levels up to the first of `row`, or the batch's end. `out` may be null.
  void Advance(int64_t row, LeafRows* out);
  void AppendValues(int64_t count, std::string* out) const;

  ChunkReader& chunk_;
  const parquet::ColumnDescriptor& leaf_;
  PageFeed* feed_ = nullptr;
  std::shared_ptr<parquet::ColumnReader> reader_;

  int64_t page_ = -1;
  /// How many of the page's levels the reader has not decoded yet.
  int64_t page_left_ = 0;
  /// How many rows start before the cursor.
  int64_t row_ = 0;

  std::vector<int16_t> repetition_;
  std::vector<int16_t> definition_;
  /// This has room for a batch of any physical type.
  std::vector<parquet::ByteArray> values_;
  int64_t batch_size_ = 0;
  int64_t level_at_ = 0;
  int64_t value_at_ = 0;
};

}  // namespace hayfork::pq
