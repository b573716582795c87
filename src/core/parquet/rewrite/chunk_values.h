// Reads some rows of one column chunk, as levels and physical values.

#pragma once

#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "core/parquet/leaf_cursor.h"
#include "core/parquet/rewrite/dropped_rows.h"
#include "core/parquet/rewrite/old_file.h"

namespace hayfork::pq {

/// Reads the kept rows of a chunk, or the dropped ones. Arrow's decoders may throw.
class ChunkValues {
 public:
  enum Which : uint8_t { kKept, kDropped };

  /// The arguments must outlive this.
  ChunkValues(const OldChunk& chunk, const DroppedRows& dropped, Which which,
              const ReadContext& context);

  ChunkReader& pages() { return pages_; }

  /// Returns the next whole rows, or null after the last. They take about a megabyte at most,
  /// unless one row is larger, and are valid until the next call.
  arrow::Result<const LeafRows*> Next();

 private:
  const DroppedRows& dropped_;
  const Which which_;
  ChunkReader pages_;
  LeafCursor cursor_;
  const RowId first_row_;
  RowRange left_;
  /// How many rows to read at once, judging by the size of the last ones.
  int64_t step_ = 1;
  LeafRows batch_;
};

/// Splits `plain` into its values, each of which follows its 32-bit length.
std::vector<std::string_view> SplitByteArrays(std::string_view plain);

}  // namespace hayfork::pq
