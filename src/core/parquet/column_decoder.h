#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/array/data.h>
#include <arrow/result.h>

#include "core/index/row_set.h"
#include "core/parquet/chunk_reader.h"
#include "core/parquet/schema_tree.h"

namespace hayfork::pq {

/// Turns the pages of one top-level column into arrays. It may throw, and is of no use after that
/// or after an error.
class ColumnDecoder {
 public:
  virtual ~ColumnDecoder() = default;

  /// The `count` rows in `rows`, which must follow those of the last call. If they need more than
  /// about `max_bytes`, at most INT32_MAX, it may give up with CapacityError.
  virtual arrow::Result<std::shared_ptr<arrow::ArrayData>> Read(std::span<const RowRange> rows,
                                                                int64_t count,
                                                                int64_t max_bytes) = 0;
};

/// For a column that has a FlatType. `dictionaries` is as in ReadOptions.
std::unique_ptr<ColumnDecoder> MakeFlatDecoder(const ColumnPlan& column, ChunkReader& chunk,
                                               bool dictionaries);

/// For any column, through Arrow's reader. `chunks` has one entry for each of its leaves.
/// `every_row` promises that calls will skip no row, from the first on.
std::unique_ptr<ColumnDecoder> MakeArrowDecoder(
    const SchemaTree& tree, int column, std::span<const std::unique_ptr<ChunkReader>> chunks,
    bool every_row);

}  // namespace hayfork::pq
