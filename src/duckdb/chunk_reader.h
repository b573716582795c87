#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"

namespace hayfork {

duck::ArrowImporter MakeImporter(duck::Context& context, const arrow::Schema& schema);

/// Hands Arrow batches to DuckDB a chunk at a time, without a copy where their layouts agree.
/// For one thread; throws.
class ChunkReader {
 public:
  /// Call it once the batches before have been read.
  void Reset(arrow::RecordBatchVector batches);

  /// Valid until the next call; null after the last. Its maps are lists; see ReferenceWithMaps.
  const duck::DataChunk* Next(duck::Context& context);

 private:
  void Import(duck::Context& context, const arrow::RecordBatch& batch);

  arrow::RecordBatchVector batches_;
  size_t next_batch_ = 0;
  int64_t next_row_ = 0;
  /// Fragments may encode a column differently, and an importer serves one encoding.
  std::shared_ptr<arrow::Schema> imported_schema_;
  std::optional<duck::ArrowImporter> importer_;
  std::optional<duck::DataChunk> chunk_;
};

}  // namespace hayfork
