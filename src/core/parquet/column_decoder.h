#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/array/data.h>
#include <arrow/result.h>

#include "core/index/row_set.h"
#include "core/parquet/chunk_reader.h"
#include "core/parquet/schema_tree.h"

namespace hayfork {
struct ReadOptions;
}

namespace hayfork::pq {

/// Turns the pages of one top-level column into arrays. It may throw, and must not be used after an
/// exception or an error.
class ColumnDecoder {
 public:
  virtual ~ColumnDecoder() = default;

  /// Decodes the `count` rows in `rows`, which must follow those of the last call. If they need
  /// more than about `max_bytes`, which is at most INT32_MAX, it may fail with CapacityError.
  virtual arrow::Result<std::shared_ptr<arrow::ArrayData>> Read(std::span<const RowRange> rows,
                                                                int64_t count,
                                                                int64_t max_bytes) = 0;
};

/// Makes Hayfork's own decoder, for a column that has a FlatType. Of `forms`, it heeds
/// `dictionaries` and `short_decimals`.
std::unique_ptr<ColumnDecoder> MakeFlatDecoder(const ColumnPlan& column, ChunkReader& chunk,
                                               const ReadOptions& forms);

/// Makes a decoder for any column, which uses Arrow's reader. `chunks` has one entry for each of
/// the column's leaves. `every_row` promises that the calls will start at the first row and skip
/// none.
std::unique_ptr<ColumnDecoder> MakeArrowDecoder(
    const SchemaTree& tree, int column, std::span<const std::unique_ptr<ChunkReader>> chunks,
    bool every_row);

}  // namespace hayfork::pq
