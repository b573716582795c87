#pragma once

#include <memory>
#include <optional>
#include <span>

#include <arrow/type_fwd.h>

#include "duckdb/errors.h"

namespace hayfork {

duck::ArrowImporter MakeImporter(duck::Context& context, const arrow::Schema& schema);

/// Hands Arrow batches to DuckDB a chunk at a time, without a copy where their layouts agree.
/// It is for one thread, and its methods throw.
class ChunkReader {
 public:
  /// Sets the batches to read. Call this only once the earlier ones have been read.
  void Reset(arrow::RecordBatchVector batches);

  /// Makes `output` refer to the given columns of the next chunk, which is valid until the next
  /// call. Returns false after the last chunk.
  bool Next(duck::Context& context, std::span<const int> columns, const duck::DataChunk& output);

 private:
  void Import(duck::Context& context, const arrow::RecordBatch& batch);

  arrow::RecordBatchVector batches_;
  size_t next_batch_ = 0;
  int64_t next_row_ = 0;
  /// Fragments may encode a column differently, and an importer serves one encoding.
  std::shared_ptr<arrow::Schema> imported_schema_;
  std::optional<duck::ArrowImporter> importer_;
  std::optional<duck::DataChunk> chunk_;
  /// A number for the dictionary of the imported batch's first column. The others follow on.
  uint64_t first_dictionary_ = 0;
};

}  // namespace hayfork
